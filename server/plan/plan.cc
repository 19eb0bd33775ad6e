#include "server/plan/plan.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernel/launch/candidate.h"
#include "kernel/launch/job_limits.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/argument_names.h"
#include "server/plan/binder.h"
#include "server/plan/launcher.h"
#include "server/plan/memory.h"
#include "server/plan/shapes.h"

namespace wgtune::plan {

struct Plan::Parts {
  v1::JobSpec spec;
  v1::Limits limits;
  BoundArguments bound;
  std::shared_ptr<const Launcher> launcher;
  Space space;
  v1::Problem problem;
  v1::Candidate baseline;
  std::vector<std::string> notes;
};

namespace {

absl::Status CheckJobFits(const v1::JobSpec& spec, const v1::Kernel& kernel,
                          const v1::Limits& limits) {
  for (const auto& [key, value] :
       {std::pair("rel", spec.tolerance().rel()), {"abs", spec.tolerance().abs()}}) {
    if (!std::isfinite(value) || value < 0) {
      return BadInput("tolerance.{}: {} is given, but it must be finite and at least 0", key,
                      value);
    }
  }
  if (kernel.push_bytes() > limits.max_push_bytes()) {
    return BadInput("kernel: its {} bytes of push constants are over the device's limit of {}",
                    kernel.push_bytes(), limits.max_push_bytes());
  }
  if (!kernel.specialized_arrays() && kernel.shared_bytes() > limits.max_shared_bytes()) {
    return BadInput("kernel: its {} bytes of shared memory are over the device's limit of {}",
                    kernel.shared_bytes(), limits.max_shared_bytes());
  }
  return absl::OkStatus();
}

void NoteMissingSubgroups(const Parameters& parameters, const v1::Limits& limits,
                          std::vector<std::string>& notes) {
  const auto& sizes = limits.subgroup_sizes();
  for (const int64_t size : parameters.all()[kSubgroupSlot].listed) {
    if (size == 0 || std::find(sizes.begin(), sizes.end(), size) != sizes.end()) continue;
    notes.push_back(fmt::format("A pipeline cannot require subgroup = {} on this device.", size));
  }
}

// The constants whose values a candidate or its launch decides.
std::set<uint32_t> TunedIds(const Launcher& launcher, const v1::LaunchRule& rule) {
  const v1::Geometry& geometry = rule.geometry();
  std::set<uint32_t> ids(geometry.global_offset_ids().begin(), geometry.global_offset_ids().end());
  if (geometry.has_dimensions_id()) ids.insert(geometry.dimensions_id());
  for (const int32_t id : geometry.size_ids()) {
    if (id >= 0) ids.insert(id);
  }
  for (const auto& tuned : std::span(launcher.parameters().all()).subspan(kFirstConstantSlot)) {
    ids.insert(tuned.constant.id());
  }
  for (const Specialization& each : launcher.constants()) {
    if (!each.value.IsFixed()) ids.insert(each.constant.id());
  }
  return ids;
}

v1::Problem ProblemOf(const v1::JobSpec& spec, const v1::Kernel& kernel, const Launcher& launcher) {
  const Coverage& coverage = launcher.coverage();
  v1::Problem problem;
  problem.set_module_sha256(kernel.module_sha256());
  problem.set_entry(kernel.entry());
  *problem.mutable_options() = spec.options();
  *problem.mutable_sizes() = spec.sizes();
  if (coverage.range()) Assign(*coverage.range(), problem.mutable_global());
  if (coverage.offset() != Dims{0, 0, 0}) Assign(coverage.offset(), problem.mutable_offset());
  const std::set<uint32_t> tuned = TunedIds(launcher, coverage.widest_rule());
  for (const Specialization& each : launcher.constants()) {
    if (tuned.contains(each.constant.id())) continue;
    const uint64_t bits = *each.value.Bits({});
    if (bits != each.constant.default_bits())
      *problem.add_constants() = ValueOf(each.constant, bits);
  }
  std::sort(problem.mutable_constants()->begin(), problem.mutable_constants()->end(),
            [](const auto& a, const auto& b) { return a.id() < b.id(); });
  return problem;
}

v1::DispatchReply::Buffer DescribeMemory(const worker::Memory& memory) {
  v1::DispatchReply::Buffer buffer;
  buffer.set_name(memory.name());
  buffer.set_bytes(memory.bytes());
  buffer.set_access(memory.access());
  const std::vector<v1::Scalar> types = ScalarsOf(memory.layout());
  if (types.size() != 1 || memory.bytes() % SizeOf(types[0]) != 0) {
    buffer.add_shape(memory.bytes());
    return buffer;
  }
  buffer.set_type(types[0]);
  const uint64_t scalars = memory.bytes() / SizeOf(types[0]);
  const uint64_t per_element = memory.layout().array_stride() / SizeOf(types[0]);
  if (memory.layout().array_offset() != 0 || per_element == 0 || scalars % per_element != 0) {
    buffer.add_shape(scalars);
    return buffer;
  }
  const worker::Image& image = memory.image();
  if (!memory.has_image()) buffer.add_shape(scalars / per_element);
  if (image.type().arrayed() || image.type().cube()) buffer.add_shape(image.layers());
  for (int axis = std::min<int>(image.type().dimensions(), image.extent_size()); axis-- > 0;) {
    buffer.add_shape(image.extent(axis));
  }
  if (per_element > 1) buffer.add_shape(per_element);
  return buffer;
}

}  // namespace

absl::StatusOr<Plan> Plan::Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                const v1::Limits& limits) {
  RETURN_IF_ERROR(CheckJobLimits(spec));
  RETURN_IF_ERROR(CheckJobFits(spec, kernel, limits));
  auto parts = std::make_shared<Parts>();
  parts->spec = spec;
  parts->limits = limits;
  ASSIGN_OR_RETURN(const Parameters parameters, Parameters::Make(spec, kernel, limits));
  ASSIGN_OR_RETURN(const Coverage coverage, Coverage::Make(spec, kernel, limits, parameters));
  const Shapes shapes = ChooseShapes(parameters, coverage, kernel, limits, parts->notes);
  NoteMissingSubgroups(parameters, limits, parts->notes);

  // The arguments narrow the space, but their sizes may have to be found from it first.
  const auto unbound = std::make_shared<Launcher>(parameters, coverage, limits, CandidateInputs());
  ASSIGN_OR_RETURN(const Space wider, Space::Make(unbound, shapes, spec.space().where()));
  std::vector<Choice> sample;
  const auto get_sample = [&]() -> const std::vector<Choice>& {
    if (!sample.empty()) return sample;
    for (const v1::Candidate& each : wider.Sample()) sample.push_back(*parameters.ChoiceOf(each));
    return sample;
  };
  CandidateInputs inputs;
  ASSIGN_OR_RETURN(parts->bound, BindArguments(spec, {kernel, limits, parameters, coverage,
                                                      get_sample, inputs, parts->notes}));
  worker::Workload& workload = parts->bound.workload;
  *workload.mutable_kernel() = kernel;
  *workload.mutable_options() = spec.options();
  *workload.mutable_tolerance() = spec.tolerance();

  parts->launcher = std::make_shared<Launcher>(parameters, coverage, limits, std::move(inputs));
  RETURN_IF_ERROR(parts->launcher->VariantOf(coverage.baseline()).status());
  ASSIGN_OR_RETURN(parts->space, Space::Make(parts->launcher, shapes, spec.space().where()));
  parts->baseline = parameters.CandidateOf(coverage.baseline());
  parts->problem = ProblemOf(spec, kernel, *parts->launcher);
  Plan plan;
  plan.parts_ = std::move(parts);
  return plan;
}

const v1::JobSpec& Plan::spec() const { return parts_->spec; }
const v1::Limits& Plan::limits() const { return parts_->limits; }
const worker::Workload& Plan::workload() const { return parts_->bound.workload; }
const v1::Problem& Plan::problem() const { return parts_->problem; }
const Space& Plan::space() const { return parts_->space; }
const v1::Candidate& Plan::baseline() const { return parts_->baseline; }
bool Plan::baseline_guessed() const { return parts_->launcher->coverage().baseline_guessed(); }
const std::vector<std::string>& Plan::notes() const { return parts_->notes; }

absl::Status Plan::CheckTunable() const {
  const v1::Kernel& kernel = workload().kernel();
  const v1::Geometry& geometry =
      kernel.has_resizable() ? kernel.resizable().geometry() : kernel.geometry();
  const auto others = std::span(parts_->launcher->parameters().all()).subspan(kSubgroupSlot);
  if (!SizeIdOf(geometry, 0) && !SizeIdOf(geometry, 1) && !SizeIdOf(geometry, 2) &&
      std::all_of(others.begin(), others.end(),
                  [](const auto& each) { return each.listed.empty(); })) {
    return BadInput("kernel: there is nothing to tune: {}", WhyFixed(kernel));
  }
  if (spec().space().where().empty()) return absl::OkStatus();
  // Enough to tell an empty space from one of illegal shapes, whose reasons the result gives.
  constexpr size_t kFew = 64;
  if (const auto few = space().List(kFew); few && few->empty()) {
    return BadInput("space.where: no legal candidate meets these conditions; loosen them");
  }
  return absl::OkStatus();
}

absl::StatusOr<worker::Variant> Plan::VariantOf(const v1::Candidate& candidate) const {
  ASSIGN_OR_RETURN(const Choice choice, parts_->launcher->parameters().ChoiceOf(candidate));
  return parts_->launcher->VariantOf(choice);
}

absl::StatusOr<std::optional<Dims>> Plan::RangeOf(const v1::Candidate& candidate) const {
  ASSIGN_OR_RETURN(const Choice choice, parts_->launcher->parameters().ChoiceOf(candidate));
  ASSIGN_OR_RETURN(const LaunchRequest request, parts_->launcher->coverage().RequestOf(choice));
  return request.groups ? std::nullopt : std::optional(request.global);
}

absl::StatusOr<v1::Pin> Plan::PinOf(const v1::Candidate& candidate) const {
  const Launcher& launcher = *parts_->launcher;
  ASSIGN_OR_RETURN(const Choice choice, launcher.parameters().ChoiceOf(candidate));
  ASSIGN_OR_RETURN(const worker::Variant chosen, launcher.VariantOf(choice));
  ASSIGN_OR_RETURN(const worker::Variant untuned, VariantOf(baseline()));
  auto pin = ChoiceOf<v1::Pin>(launcher.parameters().CandidateOf(choice));
  pin.set_name(spec().name());
  *pin.mutable_problem() = problem();
  *pin.mutable_rule() = launcher.coverage().RuleFor(LocalOf(choice));
  *pin.mutable_launch() = chosen.launch();
  *pin.mutable_baseline_launch() = untuned.launch();
  for (const uint32_t id : TunedIds(launcher, pin.rule())) pin.add_tuned_ids(id);
  ASSIGN_OR_RETURN(const bool changes_buffers, launcher.ChangesBuffers(choice));
  pin.set_changes_buffers(changes_buffers);
  pin.set_transferable(workload().kernel().size_dependence().empty() && pin.subgroup() == 0 &&
                       launcher.coverage().range_is_fixed() && !launcher.VariesBeyondSize());
  return pin;
}

absl::StatusOr<uint32_t> Plan::MemoryNamed(const std::string& name) const {
  ASSIGN_OR_RETURN(const Target target, FindArgument(workload().kernel(), name));
  const auto& memories = parts_->bound.memories;
  if (target.kind != Target::Kind::kResource ||
      target.element.value_or(0) >= memories[target.index].size()) {
    return BadInput("`{}` is not a buffer or an image", name);
  }
  if (!target.element && memories[target.index].size() > 1) {
    return BadInput("`{0}` is an array of descriptors; name one, such as `{0}[0]`", name);
  }
  return memories[target.index][target.element.value_or(0)];
}

std::vector<v1::DispatchReply::Buffer> Plan::Buffers() const {
  std::vector<v1::DispatchReply::Buffer> buffers(workload().memories_size());
  std::transform(workload().memories().begin(), workload().memories().end(), buffers.begin(),
                 DescribeMemory);
  return buffers;
}

absl::StatusOr<std::vector<v1::Patch>> Plan::PushPatches(
    const google::protobuf::Map<std::string, v1::Values>& push) const {
  Members members = PushMembers(workload().kernel());
  RETURN_IF_ERROR(members.SetAll("push", push, parts_->launcher->parameters().fixed_names()));
  std::vector<v1::Patch> patches;
  for (const Assignment& assignment : members.assignments()) {
    ASSIGN_OR_RETURN(patches.emplace_back(), assignment.PatchFor({}));
  }
  return patches;
}

}  // namespace wgtune::plan
