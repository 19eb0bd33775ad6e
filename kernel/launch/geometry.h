#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "kernel/launch/dims.h"
#include "wgtune/v1/device.pb.h"
#include "wgtune/v1/launch.pb.h"

namespace wgtune {

// One workgroup size over one range.
struct LaunchRequest {
  Dims local = {1, 1, 1};
  // Invocations; no axis may be 0.
  Dims global = {1, 1, 1};
  // Replaces `global`, for a kernel that decides its own group counts.
  std::optional<Dims> groups;
  // OpenCL's global work offset.
  Dims offset = {0, 0, 0};
  // OpenCL's work_dim; 0 counts up to the last axis that is longer than 1.
  uint32_t dimensions = 0;
  // The required subgroup size; 0 leaves it to the driver.
  uint32_t subgroup = 0;
  bool full_subgroups = false;
  // Other constants to specialize, in any order. The size and offset override those of their ids.
  std::vector<v1::ConstantValue> constants;
};

// The specialization constant that sets an axis of the size, if it can be changed.
std::optional<uint32_t> SizeIdOf(const v1::Geometry& geometry, size_t axis);

// Whether the size has to divide the range on an axis: it is neither guarded nor splittable.
bool MustDivide(const v1::LaunchRule& rule, size_t axis);

// InvalidArgument, with a reason for people, if the module, the device or the range does not allow
// a request. Shared memory is not checked, since that takes the module's code.
absl::Status CheckLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                         const v1::Limits& limits);
// The same without a reason, and so without allocating.
bool IsLegalLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                   const v1::Limits& limits);

// The dispatches of a request that passes CheckLaunch; else its error. They run each point of the
// range exactly once, and pass its end only on guarded axes.
absl::StatusOr<v1::Launch> MakeLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                                      const v1::Limits& limits);

// Whether a module states a size, rather than leaving a 1x1x1 default for its host to replace.
bool DeclaresSize(const v1::Geometry& geometry);

// The size that runs `request.global` without tuning: the declared one, else ANGLE's guess. The
// guess is legal wherever doubling can make it so. `request.local` is ignored.
Dims DefaultLocal(const v1::LaunchRule& rule, const LaunchRequest& request,
                  const v1::Limits& limits);

}  // namespace wgtune
