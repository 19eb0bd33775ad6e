#pragma once

#include <fmt/format.h>

#include <string>

#include "wgtune/v1/device.pb.h"

namespace wgtune::storage {

// As it is stored with pins and jobs: the same for identical GPUs, under any driver.
inline std::string ModelOf(const v1::DeviceKey& device) {
  return fmt::format("{:x}:{:x}", device.vendor_id(), device.device_id());
}

}  // namespace wgtune::storage
