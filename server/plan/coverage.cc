#include "server/plan/coverage.h"

#include <algorithm>

#include "kernel/launch/size_advice.h"
#include "kernel/status/errors.h"

namespace wgtune::plan {

std::string WhyFixed(const v1::Kernel& kernel) {
  const std::string size = ToText(ToDims(kernel.geometry().declared()));
  if (kernel.geometry().required()) {
    return fmt::format("the kernel requires the size {}; remove reqd_work_group_size to tune it",
                       size);
  }
  return fmt::format(
      "the module hard-codes its size ({}), and changing it is not provably safe: {}. To tune it, "
      "declare `{}` and derive all that depends on the size from gl_WorkGroupSize",
      size, kernel.size_dependence(), TunableSizeDeclaration(kernel));
}

absl::StatusOr<Coverage> Coverage::Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                        const v1::Limits& limits, const Parameters& parameters) {
  Coverage coverage;
  RETURN_IF_ERROR(coverage.ReadCounts(spec, parameters));
  coverage.full_subgroups_ = spec.options().full_subgroups();
  if (coverage.full_subgroups_ && !limits.full_subgroups()) {
    return BadInput("options.full_subgroups: the device lacks computeFullSubgroups; remove it");
  }
  v1::LaunchRule& rule = coverage.original_;
  rule.set_module_sha256(kernel.module_sha256());
  *rule.mutable_geometry() = kernel.geometry();
  *rule.mutable_guarded() = spec.guarded();
  rule.mutable_guarded()->Resize(3, false);
  RETURN_IF_ERROR(coverage.ChooseBaseline(kernel, limits, parameters));
  if (!coverage.unit_) *rule.mutable_groups() = spec.groups();

  ASSIGN_OR_RETURN(const LaunchRequest request, coverage.RequestOf(coverage.baseline_));
  if (coverage.unit_) {
    coverage.range_ = request.global;
    coverage.range_is_fixed_ =
        std::all_of(coverage.counts_.begin(), coverage.counts_.end(),
                    [](const Count& count) { return count.expression().IsFixed(); });
  }
  coverage.ChooseAxes(kernel, parameters);
  if (&coverage.RuleFor(request.local) == &rule && !kernel.size_dependence().empty()) {
    const Dims declared = ToDims(kernel.geometry().declared());
    for (size_t axis = 0; axis < 3; ++axis) {
      if (!SizeIdOf(kernel.geometry(), axis) && request.local[axis] != declared[axis]) {
        return BadInput("baseline.local: {}", WhyFixed(kernel));
      }
    }
  }
  RETURN_IF_ERROR(coverage.CheckBaseline(limits));
  return coverage;
}

absl::Status Coverage::ReadCounts(const v1::JobSpec& spec, const Parameters& parameters) {
  const bool by_groups = !spec.groups().empty();
  if (by_groups && !spec.global().empty()) {
    return BadInput("groups: a job gives `global` or `groups`, not both");
  }
  const std::string key = by_groups ? "groups" : "global";
  const auto& texts = by_groups ? spec.groups() : spec.global();
  if (texts.empty()) {
    return BadInput("global: missing; give the invocations on each axis, such as [1920, 1080]");
  }
  if (texts.size() > 3) return BadInput("{}: a range has 1 to 3 axes, not {}", key, texts.size());
  if (spec.guarded_size() > 3) return BadInput("guarded: there are only the axes x, y and z");
  if (spec.offset_size() > texts.size()) {
    return BadInput("offset: it has {} axes, but `{}` has {}", spec.offset_size(), key,
                    texts.size());
  }
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(counts_.emplace_back(), Count::Parse(key, text, parameters.names()));
  }
  for (int axis = 0; axis < spec.offset_size(); ++axis) {
    ASSIGN_OR_RETURN(offset_[axis],
                     FixedCount("offset", spec.offset(axis), parameters.fixed_names(), 0));
  }
  if (!by_groups) unit_ = Dims{1, 1, 1};
  return absl::OkStatus();
}

bool Coverage::CountsUse(const Parameters& parameters, size_t slot) const {
  return std::any_of(counts_.begin(), counts_.end(),
                     [&](const Count& count) { return parameters.Uses(count.expression(), slot); });
}

absl::Status Coverage::ChooseBaseline(const v1::Kernel& kernel, const v1::Limits& limits,
                                      const Parameters& parameters) {
  Dims local = ToDims(kernel.geometry().declared());
  bool counts_use_size = false;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::optional<int64_t>& named = parameters.all()[axis].baseline;
    if (named) local[axis] = *named;
    baseline_named_ |= named.has_value();
    counts_use_size |= CountsUse(parameters, axis);
  }
  if (!baseline_named_ && !DeclaresSize(kernel.geometry())) {
    if (!unit_) {
      return BadInput(
          "baseline.local: missing; the module declares no size, so a job with `groups` must name "
          "the one that you run, such as baseline = {{ local = [64] }}");
    }
    ASSIGN_OR_RETURN(const LaunchRequest request, RequestOf(parameters.WithSize(local)));
    local = DefaultLocal(original_, request, limits);
    baseline_guessed_ = true;
  }
  baseline_ = parameters.WithSize(local);
  // A kernel that sees only its global id does the same work at another size only if the range
  // stays, so group counts that ignore the size stand for the baseline's range.
  if (!unit_ && !counts_use_size && kernel.size_dependence().empty()) unit_ = local;
  return absl::OkStatus();
}

void Coverage::ChooseAxes(const v1::Kernel& kernel, const Parameters& parameters) {
  const Dims declared = ToDims(kernel.geometry().declared());
  bool rewrite = false;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (range_) {
      varies_[axis] = (*range_)[axis] > 1 || baseline_[axis] > 1;
    } else {
      varies_[axis] = CountsUse(parameters, axis) ||
                      (!kernel.size_dependence().empty() && (axis == 0 || baseline_[axis] > 1));
    }
    if (SizeIdOf(kernel.geometry(), axis)) continue;
    const std::vector<int64_t>& listed = parameters.all()[axis].listed;
    const std::vector<Dims>& shapes = parameters.shapes();
    const int64_t size = declared[axis];
    rewrite |= baseline_[axis] != size || (varies_[axis] && listed.empty() && shapes.empty()) ||
               std::any_of(listed.begin(), listed.end(), [&](int64_t v) { return v != size; }) ||
               std::any_of(shapes.begin(), shapes.end(), [&](Dims v) { return v[axis] != size; });
  }
  if (!rewrite || !kernel.has_resizable() || kernel.geometry().required()) return;
  rewritten_ = original_;
  rewritten_->set_module_sha256(kernel.resizable().module_sha256());
  *rewritten_->mutable_geometry() = kernel.resizable().geometry();
}

absl::Status Coverage::CheckBaseline(const v1::Limits& limits) const {
  ASSIGN_OR_RETURN(LaunchRequest request, RequestOf(baseline_));
  const v1::LaunchRule& rule = RuleFor(request.local);
  absl::Status status = CheckLaunch(rule, request, limits);
  if (status.ok()) return status;
  const std::string size = ToText(request.local);
  const Dims offset = std::exchange(request.offset, {0, 0, 0});
  if (IsLegalLaunch(rule, request, limits)) return Within("offset", status);
  request.offset = offset;
  if (baseline_named_) return BadInput("baseline: {} cannot run: {}", size, MessageOf(status));
  const std::string& key = counts_[0].path();
  if (!baseline_guessed_) {
    return BadInput("{}: the module's size {} cannot run: {}", key, size, MessageOf(status));
  }
  const bool divides = MustDivide(rule, 0) || MustDivide(rule, 1);
  return BadInput("{}: the guessed size {} cannot run: {}; name a `baseline`{}", key, size,
                  MessageOf(status),
                  divides ? ", or set `guarded` if the kernel checks its bounds" : "");
}

const v1::LaunchRule& Coverage::RuleFor(const Dims& local) const {
  if (!rewritten_) return original_;
  const Dims declared = ToDims(original_.geometry().declared());
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!SizeIdOf(original_.geometry(), axis) && local[axis] != declared[axis]) return *rewritten_;
  }
  return original_;
}

absl::StatusOr<LaunchRequest> Coverage::RequestOf(ChoiceView choice) const {
  LaunchRequest request = {.local = LocalOf(choice),
                           .offset = offset_,
                           .dimensions = static_cast<uint32_t>(counts_.size()),
                           .subgroup = static_cast<uint32_t>(choice[kSubgroupSlot]),
                           .full_subgroups = full_subgroups_};
  if (range_is_fixed_) {
    request.global = *range_;
    return request;
  }
  Dims counts = {1, 1, 1};
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    ASSIGN_OR_RETURN(counts[axis], counts_[axis].Value(choice));
  }
  if (!unit_) request.groups = counts;
  for (size_t axis = 0; unit_ && axis < 3; ++axis) {
    if (__builtin_mul_overflow(counts[axis], (*unit_)[axis], &request.global[axis])) {
      return BadInput("groups: invocation ids on {} do not fit in 32 bits", kAxisNames[axis]);
    }
  }
  return request;
}

}  // namespace wgtune::plan
