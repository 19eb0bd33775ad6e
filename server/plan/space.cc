#include "server/plan/space.h"

#include <algorithm>
#include <random>

#include "kernel/status/errors.h"
#include "server/plan/launcher.h"
#include "server/plan/shapes.h"

namespace wgtune::plan {

struct Space::Definition {
  const Parameters& parameters() const { return launcher->parameters(); }

  Choice ChoiceAt(const search::Point& point) const {
    Choice choice(parameters().names().variables.size());
    for (size_t slot = 0; slot < values.size(); ++slot) choice[slot] = values[slot][point[slot]];
    parameters().Derive(choice);
    return choice;
  }

  // Whether a choice meets the conditions that can be decided once `slot` has its value.
  bool Meets(size_t slot, const Choice& choice) const {
    if (slot == kSubgroupSlot - 1 && only_shapes &&
        !std::binary_search(only_shapes->begin(), only_shapes->end(), LocalOf(choice))) {
      return false;
    }
    return std::all_of(conditions[slot].begin(), conditions[slot].end(),
                       [&](const auto& each) { return each.TryEvaluate(choice).value_or(0) != 0; });
  }

  bool Allows(const search::Point& point) const {
    const Choice choice = ChoiceAt(point);
    for (size_t slot = 0; slot < values.size(); ++slot) {
      if (!Meets(slot, choice)) return false;
    }
    return launcher->IsLegal(choice);
  }

  std::shared_ptr<const Launcher> launcher;
  // By slot.
  std::vector<std::vector<int64_t>> values;
  std::vector<std::vector<Expression>> conditions;
  std::optional<std::vector<Dims>> only_shapes;
  bool shapes_are_listed = false;
};

// Visits combinations depth first, so that a condition cuts off all that lie behind it.
class Space::Walk {
 public:
  Walk(const Definition& space, size_t limit)
      : space_(space), limit_(limit), choice_(space.launcher->coverage().baseline()) {}

  // False once there are too many candidates, or too many combinations to look through.
  bool From(size_t slot) {
    if (slot == space_.values.size()) {
      if (space_.launcher->IsLegal(choice_)) {
        legal_.push_back(choice_);
      } else if (space_.shapes_are_listed && illegal_.size() <= limit_) {
        illegal_.push_back(choice_);
      }
      return legal_.size() <= limit_;
    }
    for (const int64_t value : space_.values[slot]) {
      if (++steps_ > kMostSteps + kStepsPerCandidate * legal_.size()) return false;
      choice_[slot] = value;
      space_.parameters().Derive(choice_);
      if (space_.Meets(slot, choice_) && !From(slot + 1)) return false;
    }
    return true;
  }

  std::vector<v1::Candidate> Candidates(bool with_illegal) && {
    // Illegal ones are worth a line each, but not worth giving up the sweep for.
    if (with_illegal && legal_.size() + illegal_.size() <= limit_) {
      legal_.insert(legal_.end(), illegal_.begin(), illegal_.end());
    }
    std::vector<v1::Candidate> candidates;
    candidates.reserve(legal_.size());
    for (const Choice& choice : legal_)
      candidates.push_back(space_.parameters().CandidateOf(choice));
    return candidates;
  }

 private:
  // Some tens of milliseconds.
  static constexpr size_t kMostSteps = 1'000'000;
  static constexpr size_t kStepsPerCandidate = 64;

  const Definition& space_;
  size_t limit_;
  size_t steps_ = 0;
  Choice choice_;
  std::vector<Choice> legal_;
  std::vector<Choice> illegal_;
};

absl::StatusOr<Space> Space::Make(std::shared_ptr<const Launcher> launcher, Shapes shapes,
                                  const google::protobuf::RepeatedPtrField<std::string>& where) {
  auto definition = std::make_shared<Definition>();
  definition->launcher = std::move(launcher);
  definition->only_shapes = std::move(shapes.only);
  definition->shapes_are_listed = shapes.listed;
  definition->values.assign(shapes.values.begin(), shapes.values.end());
  const Parameters& parameters = definition->parameters();
  for (const auto& parameter : std::span(parameters.all()).subspan(kSubgroupSlot)) {
    definition->values.push_back(parameter.listed.empty() ? std::vector{*parameter.baseline}
                                                          : parameter.listed);
  }
  definition->conditions.resize(definition->values.size());
  const Choice& baseline = definition->launcher->coverage().baseline();
  for (const std::string& text : where) {
    ASSIGN_OR_RETURN(Expression condition,
                     Within("space.where", Expression::Parse(text, parameters.names())));
    RETURN_IF_ERROR(Within("space.where", condition.Evaluate(baseline).status()));
    size_t last = 0;
    for (const uint32_t used : condition.used()) last = std::max(last, parameters.SourceOf(used));
    definition->conditions[last].push_back(std::move(condition));
  }
  Space space;
  space.definition_ = std::move(definition);
  return space;
}

std::optional<std::vector<v1::Candidate>> Space::List(size_t limit) const {
  Walk walk(*definition_, limit);
  if (!walk.From(0)) return std::nullopt;
  return std::move(walk).Candidates(true);
}

std::vector<v1::Candidate> Space::Sample() const {
  constexpr size_t kSampleSize = 4096;
  constexpr size_t kMostDraws = 200'000;
  if (Walk walk(*definition_, kSampleSize); walk.From(0)) return std::move(walk).Candidates(false);
  std::mt19937 random(1);
  std::vector<v1::Candidate> sample;
  search::Point point(definition_->values.size());
  for (size_t draw = 0; draw < kMostDraws && sample.size() < kSampleSize; ++draw) {
    for (size_t slot = 0; slot < point.size(); ++slot) {
      point[slot] = random() % definition_->values[slot].size();
    }
    if (definition_->Allows(point)) sample.push_back(At(point));
  }
  return sample;
}

search::Grid Space::AsGrid() const {
  search::Grid grid;
  for (const auto& values : definition_->values)
    grid.values.emplace_back(values.begin(), values.end());
  grid.allowed = [space = definition_](const search::Point& point) { return space->Allows(point); };
  return grid;
}

v1::Candidate Space::At(const search::Point& point) const {
  return definition_->parameters().CandidateOf(definition_->ChoiceAt(point));
}

std::optional<search::Point> Space::PointOf(const v1::Candidate& candidate) const {
  const absl::StatusOr<Choice> choice = definition_->parameters().ChoiceOf(candidate);
  if (!choice.ok()) return std::nullopt;
  search::Point point;
  for (const std::vector<int64_t>& values : definition_->values) {
    const int64_t value = (*choice)[point.size()];
    const auto found = std::lower_bound(values.begin(), values.end(), value);
    if (found == values.end() || *found != value) return std::nullopt;
    point.push_back(found - values.begin());
  }
  return point;
}

}  // namespace wgtune::plan
