#pragma once

#include <absl/status/statusor.h>

#include <vector>
#include <vulkan/vulkan_raii.hpp>

#include "wgtune/v1/device.pb.h"

namespace wgtune::device {

// The Vulkan instance and its physical devices, of which one is selected.
class Adapters {
 public:
  // Selects the one at `place` in descriptions(). FailedPrecondition if there is no loader, no
  // driver or no such device of Vulkan 1.2 or later.
  static absl::StatusOr<Adapters> Find(uint32_t place);

  const vk::raii::PhysicalDevice& selected() const { return selected_; }
  const std::vector<v1::Device>& descriptions() const { return descriptions_; }

 private:
  Adapters() = default;

  vk::raii::Context context_;
  vk::raii::Instance instance_{nullptr};
  vk::raii::PhysicalDevice selected_{nullptr};
  // Best first.
  std::vector<v1::Device> descriptions_;
};

}  // namespace wgtune::device
