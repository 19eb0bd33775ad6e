#include "server/plan/launcher.h"

#include <algorithm>

#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"

namespace wgtune::plan {

v1::ConstantValue ValueOf(const v1::Constant& constant, uint64_t bits) {
  v1::ConstantValue value;
  value.set_id(constant.id());
  value.set_bits(bits);
  value.set_size(SizeOf(constant.type()));
  return value;
}

Launcher::Launcher(Parameters parameters, Coverage coverage, v1::Limits limits,
                   CandidateInputs inputs)
    : parameters_(std::move(parameters)),
      coverage_(std::move(coverage)),
      limits_(std::move(limits)),
      inputs_(std::move(inputs)) {
  inputs_.constants.insert(inputs_.constants.end(), parameters_.fixed().begin(),
                           parameters_.fixed().end());
}

bool Launcher::VariesBeyondSize() const {
  return parameters_.all().size() > kFirstConstantSlot || !inputs_.push.empty() ||
         !inputs_.updates.empty() || !inputs_.needs.empty() ||
         std::any_of(inputs_.constants.begin(), inputs_.constants.end(),
                     [](const Specialization& each) { return !each.value.IsFixed(); });
}

absl::StatusOr<bool> Launcher::ChangesBuffers(const Choice& choice) const {
  const Choice& baseline = coverage_.baseline();
  for (const CandidateInputs::Need& need : inputs_.needs) {
    ASSIGN_OR_RETURN(const int64_t count, need.count.Value(choice));
    ASSIGN_OR_RETURN(const int64_t untuned, need.count.Value(baseline));
    if (count != untuned) return true;
  }
  for (const CandidateInputs::Update& update : inputs_.updates) {
    ASSIGN_OR_RETURN(const v1::Patch patch, update.assignment.PatchFor(choice));
    ASSIGN_OR_RETURN(const v1::Patch untuned, update.assignment.PatchFor(baseline));
    if (patch.data() != untuned.data()) return true;
  }
  return false;
}

absl::Status Launcher::CheckNeeds(ChoiceView choice) const {
  for (const CandidateInputs::Need& need : inputs_.needs) {
    ASSIGN_OR_RETURN(const int64_t count, need.count.Value(choice));
    if (count > need.room) {
      return BadInput("{}: {} is more than the {} that there is room for", need.count.path(), count,
                      need.room);
    }
  }
  return absl::OkStatus();
}

bool Launcher::IsLegal(ChoiceView choice) const {
  const absl::StatusOr<LaunchRequest> request = coverage_.RequestOf(choice);
  if (!request.ok() || !IsLegalLaunch(coverage_.RuleFor(request->local), *request, limits_)) {
    return false;
  }
  const auto fits = [&](const auto& each) { return each.value.Bits(choice).ok(); };
  return std::all_of(inputs_.constants.begin(), inputs_.constants.end(), fits) &&
         std::all_of(inputs_.push.begin(), inputs_.push.end(), fits) &&
         std::all_of(inputs_.updates.begin(), inputs_.updates.end(),
                     [&](const auto& update) { return fits(update.assignment); }) &&
         CheckNeeds(choice).ok();
}

absl::StatusOr<worker::Variant> Launcher::VariantOf(ChoiceView choice) const {
  ASSIGN_OR_RETURN(LaunchRequest request, coverage_.RequestOf(choice));
  for (const Specialization& each : inputs_.constants) {
    ASSIGN_OR_RETURN(const uint64_t bits, each.value.Bits(choice));
    request.constants.push_back(ValueOf(each.constant, bits));
  }
  for (size_t slot = kFirstConstantSlot; slot < parameters_.all().size(); ++slot) {
    const Parameters::Parameter& tuned = parameters_.all()[slot];
    ASSIGN_OR_RETURN(const uint64_t bits,
                     Within(tuned.key, IntegerBits(choice[slot], tuned.constant.type())));
    request.constants.push_back(ValueOf(tuned.constant, bits));
  }
  worker::Variant variant;
  ASSIGN_OR_RETURN(*variant.mutable_launch(),
                   MakeLaunch(coverage_.RuleFor(request.local), request, limits_));
  RETURN_IF_ERROR(CheckNeeds(choice));
  for (const Assignment& assignment : inputs_.push) {
    ASSIGN_OR_RETURN(const v1::Patch patch, assignment.PatchFor(choice));
    for (v1::Region& region : *variant.mutable_launch()->mutable_regions()) {
      *region.add_push() = patch;
    }
  }
  for (const CandidateInputs::Update& each : inputs_.updates) {
    worker::Variant::Update& update = *variant.add_updates();
    update.set_memory(each.memory);
    ASSIGN_OR_RETURN(*update.mutable_patch(), each.assignment.PatchFor(choice));
  }
  return variant;
}

}  // namespace wgtune::plan
