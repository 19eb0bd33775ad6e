#include "kernel/launch/geometry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "kernel/status/errors.h"

namespace wgtune {
namespace {

bool IsGuarded(const v1::LaunchRule& rule, size_t axis) {
  return static_cast<int>(axis) < rule.guarded_size() && rule.guarded(axis);
}

// The invocations on an axis that run as a last, smaller group of their own.
uint32_t TailOf(const v1::LaunchRule& rule, const LaunchRequest& request, size_t axis) {
  return request.groups || IsGuarded(rule, axis) ? 0 : request.global[axis] % request.local[axis];
}

uint32_t GroupCount(const LaunchRequest& request, size_t axis) {
  return request.groups ? (*request.groups)[axis]
                        : CeilDiv(request.global[axis], request.local[axis]);
}

// Rules report through this, so that a search pays for no message.
struct Verdict {
  template <typename... Args>
  bool Refuse(fmt::format_string<Args...> format, Args&&... args) {
    if (explain) status = BadInput(format, std::forward<Args>(args)...);
    return false;
  }

  bool explain;
  absl::Status status;
};

bool FitsModule(const v1::Geometry& geometry, const LaunchRequest& request, Verdict& verdict) {
  const Dims& local = request.local;
  const Dims declared = ToDims(geometry.declared());
  for (size_t axis = 0; axis < 3; ++axis) {
    if (local[axis] == 0) return verdict.Refuse("local_{} is 0", kAxisNames[axis]);
    const std::optional<uint32_t> id = SizeIdOf(geometry, axis);
    if (!id && local[axis] != declared[axis]) {
      return verdict.Refuse("the module fixes local_{} at {}", kAxisNames[axis], declared[axis]);
    }
    for (size_t other = 0; id && other < axis; ++other) {
      if (SizeIdOf(geometry, other) == id && local[other] != local[axis]) {
        return verdict.Refuse("one constant sets local_{} and local_{}, so they must be equal",
                              kAxisNames[other], kAxisNames[axis]);
      }
    }
  }
  if (request.offset != Dims{0, 0, 0} && !geometry.push().has_global_offset() &&
      !geometry.push().has_region_offset() && geometry.global_offset_ids().empty()) {
    return verdict.Refuse("the module takes no global offset; compile it with -global-offset");
  }
  return true;
}

bool FitsDevice(const v1::LaunchRule& rule, const LaunchRequest& request, const v1::Limits& limits,
                Verdict& verdict) {
  const Dims max_local = ToDims(limits.max_local());
  for (size_t axis = 0; axis < 3; ++axis) {
    if (request.local[axis] > max_local[axis]) {
      return verdict.Refuse("local_{} = {} is over the device's limit of {}", kAxisNames[axis],
                            request.local[axis], max_local[axis]);
    }
  }
  const uint64_t invocations = Volume(request.local);
  if (invocations > limits.max_invocations()) {
    return verdict.Refuse("{} invocations in a workgroup are over the device's limit of {}",
                          invocations, limits.max_invocations());
  }
  if (request.subgroup != 0) {
    const auto& sizes = limits.subgroup_sizes();
    if (sizes.empty())
      return verdict.Refuse("the device lets no pipeline choose its subgroup size");
    if (std::find(sizes.begin(), sizes.end(), request.subgroup) == sizes.end()) {
      return verdict.Refuse("the device has no subgroup size {}, only {}", request.subgroup,
                            fmt::join(sizes, ", "));
    }
    if (invocations > uint64_t{request.subgroup} * limits.max_subgroups()) {
      return verdict.Refuse("{} subgroups in a workgroup are over the device's limit of {}",
                            CeilDiv(invocations, request.subgroup), limits.max_subgroups());
    }
  }
  if (request.full_subgroups) {
    if (!limits.full_subgroups()) return verdict.Refuse("the device lacks computeFullSubgroups");
    const uint32_t lanes =
        std::max(1U, request.subgroup != 0 ? request.subgroup : limits.subgroup_size());
    if (request.local[0] % lanes != 0 || TailOf(rule, request, 0) % lanes != 0) {
      return verdict.Refuse("full_subgroups needs every group's width to be a multiple of {}",
                            lanes);
    }
  }
  return true;
}

bool FitsRange(const v1::LaunchRule& rule, const LaunchRequest& request, const v1::Limits& limits,
               Verdict& verdict) {
  const Dims max_groups = ToDims(limits.max_groups());
  for (size_t axis = 0; axis < 3; ++axis) {
    const char name = kAxisNames[axis];
    const uint32_t count = GroupCount(request, axis);
    if (count == 0) return verdict.Refuse("the range is 0 on {}", name);
    const uint32_t tail = TailOf(rule, request, axis);
    if (tail != 0 && MustDivide(rule, axis)) {
      return verdict.Refuse(
          "local_{} = {} does not divide the range of {}; if the kernel checks its bounds, set "
          "`guarded`",
          name, request.local[axis], request.global[axis]);
    }
    const uint32_t body = count - (tail != 0 ? 1 : 0);
    if (body > max_groups[axis]) {
      return verdict.Refuse("{} groups on {} are over the device's limit of {}", body, name,
                            max_groups[axis]);
    }
    if (uint64_t{body} * request.local[axis] + tail + request.offset[axis] > UINT32_MAX) {
      return verdict.Refuse("invocation ids on {} do not fit in 32 bits", name);
    }
  }
  return true;
}

bool Fits(const v1::LaunchRule& rule, const LaunchRequest& request, const v1::Limits& limits,
          Verdict& verdict) {
  return FitsModule(rule.geometry(), request, verdict) &&
         FitsDevice(rule, request, limits, verdict) && FitsRange(rule, request, limits, verdict);
}

void AddConstants(const v1::Geometry& geometry, const LaunchRequest& request, const Dims& local,
                  v1::Region& region) {
  std::map<uint32_t, v1::ConstantValue> by_id;
  for (const v1::ConstantValue& constant : request.constants) by_id[constant.id()] = constant;
  const auto set = [&](uint32_t id, uint32_t value) {
    v1::ConstantValue& constant = by_id[id];
    constant.set_id(id);
    constant.set_bits(value);
    constant.set_size(sizeof(value));
  };
  uint32_t spanned = 1;
  for (int axis = 0; axis < 3; ++axis) {
    // A required size is set too: kernels that require different ones share these constants.
    if (axis < geometry.size_ids_size() && geometry.size_ids(axis) >= 0) {
      set(geometry.size_ids(axis), local[axis]);
    }
    if (axis < geometry.global_offset_ids_size()) {
      set(geometry.global_offset_ids(axis), request.offset[axis]);
    }
    if (GroupCount(request, axis) > 1 || request.local[axis] > 1) spanned = axis + 1;
  }
  if (geometry.has_dimensions_id()) {
    set(geometry.dimensions_id(), request.dimensions != 0 ? request.dimensions : spanned);
  }
  for (auto& [id, constant] : by_id) *region.add_constants() = std::move(constant);
}

void AddRangePatches(const v1::Geometry::PushOffsets& at, const LaunchRequest& request,
                     const Dims& first_group, v1::Region& region) {
  Dims global = request.global, count{}, first_id{};
  for (size_t axis = 0; axis < 3; ++axis) {
    count[axis] = GroupCount(request, axis);
    if (request.groups) global[axis] = count[axis] * request.local[axis];
    // clspv adds the region offset alone to an id, so it has to include the global offset.
    first_id[axis] = request.offset[axis] + first_group[axis] * request.local[axis];
  }
  const auto add = [&](uint32_t offset, const Dims& words) {
    v1::Patch& patch = *region.add_push();
    patch.set_offset(offset);
    patch.set_data(words.data(), sizeof(words));
  };
  if (at.has_global_offset()) add(at.global_offset(), request.offset);
  if (at.has_enqueued_local_size()) add(at.enqueued_local_size(), request.local);
  if (at.has_global_size()) add(at.global_size(), global);
  if (at.has_group_count()) add(at.group_count(), count);
  if (at.has_region_offset()) add(at.region_offset(), first_id);
  if (at.has_region_group_offset()) add(at.region_group_offset(), first_group);
}

}  // namespace

std::optional<uint32_t> SizeIdOf(const v1::Geometry& geometry, size_t axis) {
  if (geometry.required() || static_cast<int>(axis) >= geometry.size_ids_size() ||
      geometry.size_ids(axis) < 0) {
    return std::nullopt;
  }
  return geometry.size_ids(axis);
}

bool MustDivide(const v1::LaunchRule& rule, size_t axis) {
  return !IsGuarded(rule, axis) &&
         !(rule.geometry().splittable() && SizeIdOf(rule.geometry(), axis));
}

absl::Status CheckLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                         const v1::Limits& limits) {
  Verdict verdict{.explain = true};
  Fits(rule, request, limits, verdict);
  return verdict.status;
}

bool IsLegalLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                   const v1::Limits& limits) {
  Verdict verdict{.explain = false};
  return Fits(rule, request, limits, verdict);
}

absl::StatusOr<v1::Launch> MakeLaunch(const v1::LaunchRule& rule, const LaunchRequest& request,
                                      const v1::Limits& limits) {
  RETURN_IF_ERROR(CheckLaunch(rule, request, limits));
  v1::Launch launch;
  launch.set_module_sha256(rule.module_sha256());
  launch.set_subgroup(request.subgroup);
  // One bit for each axis, set where the region is that axis's tail.
  for (uint32_t tails = 0; tails < 8; ++tails) {
    Dims local{}, groups{}, first_group{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint32_t tail = TailOf(rule, request, axis);
      const uint32_t has_tail = tail != 0 ? 1 : 0;
      const uint32_t body = GroupCount(request, axis) - has_tail;
      const bool in_tail = (tails >> axis & 1) != 0;
      local[axis] = in_tail ? tail : request.local[axis];
      groups[axis] = in_tail ? has_tail : body;
      first_group[axis] = in_tail ? body : 0;
    }
    if (Volume(groups) == 0) continue;
    v1::Region& region = *launch.add_regions();
    Assign(local, region.mutable_local());
    Assign(groups, region.mutable_groups());
    AddConstants(rule.geometry(), request, local, region);
    AddRangePatches(rule.geometry().push(), request, first_group, region);
  }
  return launch;
}

}  // namespace wgtune
