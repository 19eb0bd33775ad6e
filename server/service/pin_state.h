#pragma once

#include "wgtune/v1/pin.pb.h"

namespace wgtune::service {

inline bool IsSameModel(const v1::DeviceKey& a, const v1::DeviceKey& b) {
  return a.vendor_id() == b.vendor_id() && a.device_id() == b.device_id();
}

inline bool IsSameDevice(const v1::DeviceKey& a, const v1::DeviceKey& b) {
  return IsSameModel(a, b) && a.driver_version() == b.driver_version() &&
         a.pipeline_cache_uuid() == b.pipeline_cache_uuid();
}

// The state alone does not say: the driver may have changed a moment ago, or be a client's own.
inline bool IsServable(const v1::Pin& pin, const v1::DeviceKey& device) {
  return pin.state() == v1::Pin::ACTIVE && IsSameDevice(pin.device(), device);
}

}  // namespace wgtune::service
