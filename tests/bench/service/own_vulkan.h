#pragma once

#include <cstdlib>

#include "tests/e2e/harness/vulkan_environment.h"

namespace wgtune::bench {

// The drivers and layers of whoever runs this, in place of those that tests get.
inline e2e::Environment OwnVulkan() {
  e2e::Environment environment = e2e::ValidatedLavapipe();
  for (auto& [name, value] : environment) {
    const char* own = std::getenv(name.c_str());
    value = own == nullptr ? std::nullopt : std::optional<std::string>(own);
  }
  return environment;
}

}  // namespace wgtune::bench
