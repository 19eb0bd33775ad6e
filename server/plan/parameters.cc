#include "server/plan/parameters.h"

#include <algorithm>

#include "kernel/status/errors.h"

namespace wgtune::plan {

bool Parameters::Sets(uint32_t id) const {
  const auto has_id = [&](const auto& each) { return each.constant.id() == id; };
  return std::any_of(all_.begin() + kFirstConstantSlot, all_.end(), has_id) ||
         std::any_of(fixed_.begin(), fixed_.end(), has_id);
}

size_t Parameters::SourceOf(size_t variable) const {
  return variable < all_.size() ? variable : sources_[variable - all_.size()];
}

bool Parameters::Uses(const Expression& expression, size_t slot) const {
  return std::any_of(expression.used().begin(), expression.used().end(),
                     [&](uint32_t variable) { return SourceOf(variable) == slot; });
}

void Parameters::Derive(Choice& choice) const {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const int64_t value = choice[sources_[i]];
    const bool left_to_driver = sources_[i] == kSubgroupSlot && value == 0;
    choice[all_.size() + i] = left_to_driver ? default_subgroup_ : value;
  }
}

Choice Parameters::WithSize(const Dims& local) const {
  Choice choice(names_.variables.size());
  for (size_t slot = 0; slot < all_.size(); ++slot) {
    choice[slot] = slot < local.size() ? local[slot] : *all_[slot].baseline;
  }
  Derive(choice);
  return choice;
}

absl::StatusOr<Choice> Parameters::ChoiceOf(const v1::Candidate& candidate) const {
  Choice choice = WithSize(ToDims(candidate.local()));
  choice[kSubgroupSlot] = candidate.subgroup();
  for (const auto& constant : candidate.constants()) {
    const auto tuned =
        std::find_if(all_.begin() + kFirstConstantSlot, all_.end(),
                     [&](const Parameter& each) { return each.key == constant.first; });
    if (tuned == all_.end()) return BadInput("the job does not tune `{}`", constant.first);
    choice[tuned - all_.begin()] = constant.second;
  }
  Derive(choice);
  return choice;
}

v1::Candidate Parameters::CandidateOf(ChoiceView choice) const {
  v1::Candidate candidate;
  Assign(LocalOf(choice), candidate.mutable_local());
  candidate.set_subgroup(choice[kSubgroupSlot]);
  for (size_t slot = kFirstConstantSlot; slot < all_.size(); ++slot) {
    (*candidate.mutable_constants())[all_[slot].key] = choice[slot];
  }
  return candidate;
}

}  // namespace wgtune::plan
