#include "kernel/launch/geometry.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstring>

namespace wgtune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kRegionOffsetAt = 0, kGroupOffsetAt = 16, kGroupCountAt = 32, kGlobalSizeAt = 48;

v1::Limits DeviceLimits() {
  v1::Limits limits;
  Assign({1024, 1024, 64}, limits.mutable_max_local());
  Assign({65535, 65535, 65535}, limits.mutable_max_groups());
  limits.set_max_invocations(1024);
  limits.set_subgroup_size(32);
  limits.add_subgroup_sizes(16);
  limits.add_subgroup_sizes(32);
  limits.set_max_subgroups(32);
  limits.set_full_subgroups(true);
  return limits;
}

v1::LaunchRule Rule(std::array<int32_t, 3> ids = {0, 1, 2}, Dims declared = {1, 1, 1}) {
  v1::LaunchRule rule;
  rule.mutable_geometry()->mutable_size_ids()->Assign(ids.begin(), ids.end());
  Assign(declared, rule.mutable_geometry()->mutable_declared());
  return rule;
}

v1::LaunchRule Guarded(v1::LaunchRule rule) {
  rule.mutable_guarded()->Resize(3, true);
  return rule;
}

v1::LaunchRule Splittable(v1::LaunchRule rule) {
  rule.mutable_geometry()->set_splittable(true);
  v1::Geometry::PushOffsets& push = *rule.mutable_geometry()->mutable_push();
  push.set_region_offset(kRegionOffsetAt);
  push.set_region_group_offset(kGroupOffsetAt);
  push.set_group_count(kGroupCountAt);
  push.set_global_size(kGlobalSizeAt);
  return rule;
}

Dims Pushed(const v1::Region& region, uint32_t offset) {
  Dims words = {0, 0, 0};
  for (const v1::Patch& patch : region.push()) {
    if (patch.offset() == offset) std::memcpy(words.data(), patch.data().data(), sizeof(words));
  }
  return words;
}

std::string Reason(const v1::LaunchRule& rule, const LaunchRequest& request) {
  const absl::Status status = CheckLaunch(rule, request, DeviceLimits());
  EXPECT_EQ(IsLegalLaunch(rule, request, DeviceLimits()), status.ok());
  return std::string(status.message());
}

// How often each id runs, counted as the kernel would compute it.
std::map<Dims, int> Visits(const v1::Launch& launch) {
  std::map<Dims, int> visits;
  for (const v1::Region& region : launch.regions()) {
    const Dims first = Pushed(region, kRegionOffsetAt);
    Dims length{};
    for (int axis = 0; axis < 3; ++axis) {
      length[axis] = region.groups(axis) * region.constants(axis).bits();
    }
    for (uint32_t i = 0; i < Volume(length); ++i) {
      ++visits[{first[0] + i % length[0], first[1] + i / length[0] % length[1],
                first[2] + i / length[0] / length[1]}];
    }
  }
  return visits;
}

void CoversEachPointOnce() {
  const auto pick = [](uint32_t low, uint32_t high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
  };
  const bool splits = pick(0, 1) == 1;
  v1::LaunchRule rule = splits ? Splittable(Rule()) : Rule();
  LaunchRequest request;
  for (int axis = 0; axis < 3; ++axis) {
    rule.add_guarded(pick(0, 2) == 0);
    request.local[axis] = pick(1, 6);
    request.global[axis] = pick(0, 1) == 0 ? pick(1, 13) : pick(1, 2) * request.local[axis];
    request.offset[axis] = splits ? pick(0, 3) : 0;
  }
  const absl::StatusOr<v1::Launch> launch = MakeLaunch(rule, request, DeviceLimits());
  bool coverable = true;
  for (int axis = 0; axis < 3; ++axis) {
    coverable &= splits || rule.guarded(axis) || request.global[axis] % request.local[axis] == 0;
  }
  RC_ASSERT(launch.ok() == coverable);
  if (!coverable) return;
  uint64_t inside = 0;
  for (const auto& [id, count] : Visits(*launch)) {
    RC_ASSERT(count == 1);
    bool in_range = true;
    for (int axis = 0; axis < 3; ++axis) {
      RC_ASSERT(id[axis] >= request.offset[axis]);
      const bool past = id[axis] >= request.offset[axis] + request.global[axis];
      RC_ASSERT(!past || rule.guarded(axis));
      in_range &= !past;
    }
    inside += in_range ? 1 : 0;
  }
  RC_ASSERT(inside == Volume(request.global));
}

TEST(Launch, CoversEachPointOfTheRangeExactlyOnce) {
  setenv("RC_PARAMS", "seed=1 max_success=1000", /*replace=*/0);
  EXPECT_TRUE(rc::check(CoversEachPointOnce));
}

TEST(Launch, SplitsIntoBodyAndTail) {
  const v1::Launch launch =
      MakeLaunch(Splittable(Rule()), {.local = {16, 16, 1}, .global = {1920, 1080, 1}},
                 DeviceLimits())
          .value();
  ASSERT_EQ(launch.regions_size(), 2);
  EXPECT_THAT(launch.regions(0).groups(), ElementsAre(120, 67, 1));
  const v1::Region& tail = launch.regions(1);
  EXPECT_THAT(tail.local(), ElementsAre(16, 8, 1));
  EXPECT_THAT(tail.groups(), ElementsAre(120, 1, 1));
  EXPECT_THAT(Pushed(tail, kRegionOffsetAt), ElementsAre(0, 1072, 0));
  EXPECT_THAT(Pushed(tail, kGroupOffsetAt), ElementsAre(0, 67, 0));
  EXPECT_THAT(Pushed(tail, kGroupCountAt), ElementsAre(120, 68, 1));
  EXPECT_THAT(Pushed(tail, kGlobalSizeAt), ElementsAre(1920, 1080, 1));
  EXPECT_EQ(
      MakeLaunch(Splittable(Rule()), {.local = {2, 2, 2}, .global = {3, 3, 3}}, DeviceLimits())
          ->regions_size(),
      8);
}

TEST(Launch, OrdersConstantsAndLetsTheSizeOverride) {
  LaunchRequest request = {.local = {8, 4, 1}, .groups = Dims{3, 5, 1}};
  for (const uint32_t id : {253, 7}) request.constants.emplace_back().set_id(id);
  const v1::Region region = MakeLaunch(Rule({253, 2, -1}), request, DeviceLimits())->regions(0);
  std::vector<std::pair<uint32_t, uint64_t>> constants;
  for (const v1::ConstantValue& each : region.constants())
    constants.emplace_back(each.id(), each.bits());
  EXPECT_THAT(constants,
              ElementsAre(testing::Pair(2, 4), testing::Pair(7, 0), testing::Pair(253, 8)));
  EXPECT_THAT(region.groups(), ElementsAre(3, 5, 1));
}

TEST(Launch, SetsButNeverSplitsARequiredSize) {
  v1::LaunchRule rule = Splittable(Rule({0, 1, 2}, {8, 1, 1}));
  rule.mutable_geometry()->set_required(true);
  EXPECT_THAT(Reason(rule, {.local = {8, 1, 1}, .global = {20, 1, 1}}),
              HasSubstr("does not divide"));
  EXPECT_THAT(Reason(rule, {.local = {4, 1, 1}, .global = {16, 1, 1}}),
              HasSubstr("fixes local_x at 8"));
  EXPECT_EQ(MakeLaunch(rule, {.local = {8, 1, 1}, .global = {16, 1, 1}}, DeviceLimits())
                ->regions(0)
                .constants(0)
                .bits(),
            8);
}

TEST(Launch, SaysWhyItIsIllegal) {
  const v1::LaunchRule any = Guarded(Rule());
  EXPECT_THAT(Reason(Rule(), {.local = {16, 1, 1}, .global = {1000, 1, 1}}),
              HasSubstr("`guarded`"));
  EXPECT_THAT(Reason(any, {.local = {0, 1, 1}}), HasSubstr("local_x is 0"));
  EXPECT_THAT(Reason(any, {.global = {1, 0, 1}}), HasSubstr("range is 0 on y"));
  EXPECT_THAT(Reason(any, {.local = {1, 1, 128}}), HasSubstr("limit of 64"));
  EXPECT_THAT(Reason(any, {.local = {64, 32, 1}}), HasSubstr("2048 invocations"));
  EXPECT_THAT(Reason(any, {.global = {65536, 1, 1}}), HasSubstr("65536 groups on x"));
  EXPECT_THAT(Reason(any, {.offset = {1, 0, 0}}), HasSubstr("no global offset"));
  EXPECT_THAT(Reason(Splittable(Rule()), {.global = {2, 1, 1}, .offset = {UINT32_MAX, 0, 0}}),
              HasSubstr("32 bits"));
  EXPECT_THAT(Reason(Guarded(Rule({0, 0, -1})), {.local = {8, 4, 1}}), HasSubstr("must be equal"));
  EXPECT_THAT(Reason(any, {.subgroup = 64}), HasSubstr("only 16, 32"));
  EXPECT_THAT(Reason(any, {.local = {1024, 1, 1}, .subgroup = 16}), HasSubstr("64 subgroups"));
  EXPECT_THAT(Reason(any, {.local = {16, 2, 1}, .full_subgroups = true}),
              HasSubstr("multiple of 32"));
  EXPECT_EQ(Reason(any, {.local = {16, 2, 1}, .subgroup = 16, .full_subgroups = true}), "");
  EXPECT_THAT(Reason(Splittable(Rule()),
                     {.local = {32, 1, 1}, .global = {40, 1, 1}, .full_subgroups = true}),
              HasSubstr("multiple of 32"));
}

TEST(DefaultLocal, IsTheDeclaredSizeOrAnglesGuess) {
  const auto guess = [](const v1::LaunchRule& rule, Dims global) {
    return ToText(DefaultLocal(rule, {.global = global}, DeviceLimits()));
  };
  EXPECT_EQ(guess(Rule({0, 1, 2}, {16, 16, 1}), {8, 8, 1}), "16x16x1");
  EXPECT_EQ(guess(Rule({-1, -1, -1}), {64, 64, 1}), "1x1x1");
  EXPECT_EQ(guess(Rule(), {4096, 4096, 1}), "8x8x1");
  EXPECT_EQ(guess(Rule(), {64, 64, 64}), "4x4x4");
  EXPECT_EQ(guess(Rule({0, -1, -1}), {4096, 4096, 1}), "64x1x1");
  EXPECT_EQ(guess(Rule({0, 0, -1}), {4096, 4, 1}), "4x4x1");
  EXPECT_EQ(guess(Guarded(Rule()), {1000, 3, 1}), "32x2x1");
  EXPECT_EQ(guess(Splittable(Rule()), {1000003, 1, 1}), "64x1x1");
  EXPECT_EQ(guess(Rule(), {1000, 1, 1}), "8x1x1");
  // At 64 there would be too many groups.
  EXPECT_EQ(guess(Rule(), {1 << 24, 1, 1}), "512x1x1");
}

}  // namespace
}  // namespace wgtune
