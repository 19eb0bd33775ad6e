#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// What layer_guest does, for it and for its tests.
namespace wgtune::guest {

// Ways to dispatch that the layer must follow. Each has a group count of its own.
inline constexpr std::array<std::string_view, 10> kFollowedWays = {
    "plain",    "secondary", "reused",  "push",  "push_template",
    "template", "dynamic",   "threads", "image", "aliased"};

// Any other way has the group count of "plain", so that its pin would fit.
inline uint32_t GroupsOf(std::string_view way) {
  const size_t place = std::ranges::find(kFollowedWays, way) - kFollowedWays.begin();
  return 2048 + 64 * (place % kFollowedWays.size());
}

// The host writes the source, which is bound at an offset; the device fills the target.
inline uint32_t SourceWord(uint32_t index) { return 7 * index + 1; }
inline constexpr uint32_t kSourceOffset = 256;
inline constexpr uint32_t kTargetWord = 0x01020304;
inline constexpr uint32_t kRounds = 200;

}  // namespace wgtune::guest
