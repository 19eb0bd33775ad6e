#include "client/lib/host_kernel.h"

#include <algorithm>
#include <span>

#include "client/lib/ready_launch.h"
#include "kernel/digest/sha256.h"
#include "kernel/launch/geometry.h"
#include "kernel/launch/module_geometry.h"
#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

Dims OffsetOf(const WgtuneProblem& problem) {
  Dims offset = {0, 0, 0};
  std::copy_n(problem.offset, problem.dimensions, offset.begin());
  return offset;
}

// Whether a constant describes the range, and so is set for each launch.
bool DescribesRange(const v1::Geometry& geometry, uint32_t id) {
  return std::ranges::count(geometry.global_offset_ids(), id) != 0 ||
         (geometry.has_dimensions_id() && geometry.dimensions_id() == id);
}

}  // namespace

absl::StatusOr<HostKernel> HostKernel::Read(const WgtuneKernelInfo& info,
                                            const HostDevice& device) {
  if (info.spirv == nullptr) return BadInput("WgtuneKernelInfo.spirv is null");
  HostKernel kernel(device);
  kernel.spirv_.assign(reinterpret_cast<const char*>(info.spirv), info.spirv_bytes);
  kernel.flags_ = info.flags;
  ASSIGN_OR_RETURN(kernel.info_,
                   CreateInfo::Read(info, device.Has(WGTUNE_FEATURE_ROBUST_BUFFER_ACCESS)));
  if (kernel.recipe().subgroup() != 0 && !device.Has(WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL)) {
    return BadInput(
        "the create-info requires a subgroup size; add "
        "WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL to the context's features");
  }
  RETURN_IF_ERROR(kernel.ReadSizeNames(info));
  ASSIGN_OR_RETURN(
      *kernel.rule_.mutable_geometry(),
      Within("WgtuneKernelInfo.spirv", GeometryOf(kernel.spirv_, kernel.recipe().entry())));
  kernel.info_.recipe.set_module_sha256(Sha256(kernel.spirv_));
  kernel.rule_.set_module_sha256(kernel.recipe().module_sha256());
  for (const auto axis :
       {WGTUNE_KERNEL_GUARDED_X, WGTUNE_KERNEL_GUARDED_Y, WGTUNE_KERNEL_GUARDED_Z}) {
    kernel.rule_.add_guarded(kernel.Has(axis));
  }
  kernel.ReadLocal();
  return kernel;
}

absl::Status HostKernel::ReadSizeNames(const WgtuneKernelInfo& info) {
  if (info.size_count > WGTUNE_MAX_SIZES) {
    return BadInput("size_count is {}, and the limit is {}", info.size_count, WGTUNE_MAX_SIZES);
  }
  if (info.size_count == 0 && Has(WGTUNE_KERNEL_OWN_GROUPS)) {
    return BadInput(
        "the pins of a kernel with its own group counts are found by named sizes; "
        "set size_names to the names in its job's `sizes`");
  }
  for (uint32_t i = 0; i < info.size_count; ++i) {
    if (info.size_names == nullptr || info.size_names[i] == nullptr) {
      return BadInput("size_count is {}, but size_names has no name {}", info.size_count, i);
    }
    size_names_.emplace_back(info.size_names[i]);
  }
  return absl::OkStatus();
}

void HostKernel::ReadLocal() {
  Dims local = ToDims(rule_.geometry().declared());
  // ANGLE's guess is for a range of invocations; it would not fit the application's group counts.
  bool given = Has(WGTUNE_KERNEL_OWN_GROUPS);
  for (const v1::ConstantValue& constant : recipe().constants()) {
    for (size_t axis = 0; axis < local.size(); ++axis) {
      if (SizeIdOf(rule_.geometry(), axis) != constant.id()) continue;
      local[axis] = constant.bits();
      given = true;
    }
  }
  if (given) local_.assign(local.begin(), local.end());
}

absl::StatusOr<v1::Launch> HostKernel::Baseline(const WgtuneProblem& problem) const {
  LaunchRequest request = {.global = ToDims(std::span(problem.range, problem.dimensions)),
                           .offset = OffsetOf(problem),
                           .dimensions = problem.dimensions,
                           .subgroup = recipe().subgroup(),
                           .full_subgroups = recipe().options().full_subgroups(),
                           .constants = {recipe().constants().begin(), recipe().constants().end()}};
  if (Has(WGTUNE_KERNEL_OWN_GROUPS)) request.groups = request.global;
  if (problem.local[0] != 0) {
    request.local = ToDims(std::span(problem.local, problem.dimensions));
  } else {
    request.local = local_.empty() ? DefaultLocal(rule_, request, device_->limits) : ToDims(local_);
  }
  ASSIGN_OR_RETURN(v1::Launch launch, MakeLaunch(rule_, request, device_->limits));
  RETURN_IF_ERROR(ReadyLaunch::Check(launch, recipe().layout(), device_->limits));
  return launch;
}

v1::LookUpRequest HostKernel::Request(const WgtuneProblem& problem) const {
  v1::LookUpRequest request;
  *request.mutable_device() = device_->key;
  *request.mutable_guarded() = rule_.guarded();
  request.mutable_baseline_local()->Assign(local_.begin(), local_.end());
  request.set_tune_on_miss(Has(WGTUNE_KERNEL_TUNE_MISSES));

  v1::Problem& asked = *request.mutable_problem();
  asked.set_module_sha256(recipe().module_sha256());
  asked.set_entry(recipe().entry());
  *asked.mutable_options() = recipe().options();
  for (const v1::ConstantValue& constant : recipe().constants()) {
    if (!DescribesRange(rule_.geometry(), constant.id())) *asked.add_constants() = constant;
  }
  if (!Has(WGTUNE_KERNEL_OWN_GROUPS)) {
    Assign(ToDims(std::span(problem.range, problem.dimensions)), asked.mutable_global());
  }
  if (OffsetOf(problem) != Dims{0, 0, 0}) Assign(OffsetOf(problem), asked.mutable_offset());
  for (size_t i = 0; i < size_names_.size(); ++i) {
    (*asked.mutable_sizes())[size_names_[i]] = problem.sizes[i];
  }
  return request;
}

absl::Status HostKernel::Adopt(const WgtuneProblem& problem, v1::Launch& launch) const {
  if (launch.subgroup() != 0 && !device_->Has(WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL)) {
    return BadInput("it requires subgroups of {}, and subgroupSizeControl is not enabled",
                    launch.subgroup());
  }
  const uint32_t required = recipe().subgroup();
  if (required != 0 && launch.subgroup() != required && !Has(WGTUNE_KERNEL_ANY_SUBGROUP_SIZE)) {
    return BadInput(
        "the create-info requires subgroups of {0}, and the pin does not; tune with "
        "subgroup = [{0}], or set WGTUNE_KERNEL_ANY_SUBGROUP_SIZE",
        required);
  }
  // A pin's range always has three axes, so only the caller knows OpenCL's work_dim.
  for (v1::Region& region : *launch.mutable_regions()) {
    for (v1::ConstantValue& constant : *region.mutable_constants()) {
      if (rule_.geometry().has_dimensions_id() &&
          rule_.geometry().dimensions_id() == constant.id()) {
        constant.set_bits(problem.dimensions);
      }
    }
  }
  return ReadyLaunch::Check(launch, recipe().layout(), device_->limits);
}

}  // namespace wgtune::lib
