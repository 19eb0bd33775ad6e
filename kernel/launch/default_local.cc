#include <algorithm>

#include "kernel/launch/geometry.h"

namespace wgtune {
namespace {

// Doubles an axis, and any that shares its constant, if the range and the device allow it.
bool DoubleAxis(const v1::LaunchRule& rule, const Dims& global, const v1::Limits& limits,
                size_t axis, uint64_t most_invocations, Dims& local) {
  const std::optional<uint32_t> id = SizeIdOf(rule.geometry(), axis);
  if (!id) return false;
  Dims doubled = local;
  for (size_t each = 0; each < 3; ++each) {
    if (SizeIdOf(rule.geometry(), each) != id) continue;
    doubled[each] *= 2;
    if (doubled[each] > std::min(global[each], ToDims(limits.max_local())[each])) return false;
    if (MustDivide(rule, each) && global[each] % doubled[each] != 0) return false;
  }
  if (Volume(doubled) > std::min<uint64_t>(most_invocations, limits.max_invocations()))
    return false;
  local = doubled;
  return true;
}

}  // namespace

bool DeclaresSize(const v1::Geometry& geometry) {
  return Volume(ToDims(geometry.declared())) > 1 ||
         !(SizeIdOf(geometry, 0) || SizeIdOf(geometry, 1) || SizeIdOf(geometry, 2));
}

Dims DefaultLocal(const v1::LaunchRule& rule, const LaunchRequest& request,
                  const v1::Limits& limits) {
  if (DeclaresSize(rule.geometry())) return ToDims(rule.geometry().declared());
  Dims local = {1, 1, 1};
  const auto grow = [&](size_t axis, uint64_t most_invocations) {
    return DoubleAxis(rule, request.global, limits, axis, most_invocations, local);
  };
  const uint32_t lanes = request.subgroup != 0 ? request.subgroup : limits.subgroup_size();
  while (request.full_subgroups && local[0] < lanes && grow(0, UINT64_MAX)) {
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t axis = 0; axis < 3; ++axis) grew |= grow(axis, std::max(lanes, 64U));
  }
  // ANGLE would split a dispatch with too many groups; one that cannot be split needs wider ones.
  const Dims max_groups = ToDims(limits.max_groups());
  for (size_t axis = 0; axis < 3; ++axis) {
    while (CeilDiv(request.global[axis], local[axis]) > max_groups[axis] &&
           grow(axis, UINT64_MAX)) {
    }
  }
  return local;
}

}  // namespace wgtune
