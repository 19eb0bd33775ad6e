#pragma once

#include <string>
#include <vector>

#include "tests/e2e/harness/process.h"

namespace wgtune::e2e {

// Lavapipe alone, under the Khronos validation layer with synchronization validation. The layer
// writes to standard output.
Environment ValidatedLavapipe();

// No Vulkan driver at all.
Environment NoVulkanDevice();

// Whether a program's output shows the layer loaded, with synchronization validation on.
bool ValidationWasActive(const std::string& output);

// The layer's errors and warnings in a program's output.
std::vector<std::string> ValidationMessages(const std::string& output);

}  // namespace wgtune::e2e
