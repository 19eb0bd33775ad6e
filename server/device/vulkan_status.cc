#include "server/device/vulkan_status.h"

namespace wgtune::device {

absl::Status StatusOf(vk::Result result, const std::string& what) {
  switch (result) {
    case vk::Result::eSuccess:
      return absl::OkStatus();
    case vk::Result::eErrorDeviceLost:
      return Error(absl::StatusCode::kUnavailable,
                   "the device was lost ({}); a kernel that hangs or runs out of bounds does that",
                   what);
    case vk::Result::eErrorOutOfHostMemory:
    case vk::Result::eErrorOutOfDeviceMemory:
      return Error(absl::StatusCode::kResourceExhausted,
                   "out of memory ({}); try a smaller problem size", what);
    default:
      return Error(absl::StatusCode::kInternal, "the driver answered {} ({})",
                   vk::to_string(result), what);
  }
}

}  // namespace wgtune::device
