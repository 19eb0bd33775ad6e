#include "server/service/device_choice.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "kernel/status/errors.h"
#include "server/service/pin_state.h"

namespace wgtune::service {
namespace {

template <typename Matches>
std::optional<uint32_t> FirstPlace(const v1::ListDevicesReply& all, Matches matches) {
  for (int place = 0; place < all.devices_size(); ++place) {
    if (matches(all.devices(place))) return place;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<uint32_t> ChooseDevice(const v1::ListDevicesReply& all, const std::string& name) {
  // Three digits are a model's number, and fewer could be found in any name by chance.
  if (int place = 0; name.size() <= 2 && absl::SimpleAtoi(name, &place)) {
    if (place >= 0 && place < all.devices_size()) return place;
  } else {
    const auto named = FirstPlace(all, [&](const v1::Device& device) {
      return absl::StrContains(absl::AsciiStrToLower(device.name()), absl::AsciiStrToLower(name));
    });
    if (named) return *named;
  }
  std::string list;
  for (int place = 0; place < all.devices_size(); ++place) {
    list += fmt::format("{}{} is {}", place == 0 ? "" : "; ", place, all.devices(place).name());
  }
  return BadInput("device: there is no `{}`; give a number or a part of a name: {}", name, list);
}

std::optional<uint32_t> PlaceOfDevice(const v1::ListDevicesReply& all, const v1::DeviceKey& key) {
  return FirstPlace(all, [&](const v1::Device& device) { return IsSameDevice(device.key(), key); });
}

std::optional<uint32_t> PlaceOfModel(const v1::ListDevicesReply& all, const v1::DeviceKey& key) {
  return FirstPlace(all, [&](const v1::Device& device) { return IsSameModel(device.key(), key); });
}

}  // namespace wgtune::service
