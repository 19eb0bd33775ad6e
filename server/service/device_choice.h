#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "wgtune/v1/tuner.pb.h"

// A device is known by its place in the list that every worker finds, which is best first.
namespace wgtune::service {

// `name` is as in SubmitRequest.device. InvalidArgument, with the list, if no device answers to it.
absl::StatusOr<uint32_t> ChooseDevice(const v1::ListDevicesReply& all, const std::string& name);

// The first with this model and driver.
std::optional<uint32_t> PlaceOfDevice(const v1::ListDevicesReply& all, const v1::DeviceKey& key);
// The first of this model. A pin is for a model, so it goes stale by that one's driver.
std::optional<uint32_t> PlaceOfModel(const v1::ListDevicesReply& all, const v1::DeviceKey& key);

}  // namespace wgtune::service
