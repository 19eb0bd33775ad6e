#include "server/search/model_search.h"

#include <algorithm>
#include <utility>

#include "server/search/acquisition.h"
#include "server/search/covariance.h"
#include "server/search/features.h"
#include "server/search/history.h"
#include "server/search/reserve.h"
#include "server/search/sampler.h"

namespace wgtune::search {
namespace {

// The model is refitted whenever the answers have grown by a fifth, within these limits.
constexpr size_t kMinRefitInterval = 4;
constexpr size_t kMaxRefitInterval = 40;

}  // namespace

class ModelSearch::State {
 public:
  State(Grid grid, uint32_t evaluations, uint64_t seed)
      : grid_(std::move(grid)),
        opening_(std::clamp(evaluations / 8, 2u, 8u)),
        sampler_(grid_, seed),
        reserve_(grid_, history_, sampler_),
        features_(grid_),
        covariance_(features_.size(), features_.parameters()) {}

  std::optional<Point> ProposeOne() {
    std::optional<Point> point;
    if (history_.ranking().size() >= opening_) {
      RefitIfDue();
      point = acquisition_->Choose();
    }
    if (!point) point = reserve_.Draw();
    if (point) history_.Begin(*point);
    return point;
  }

  void Tell(const Point& point, std::optional<double> time) {
    history_.Answer(history_.Begin(point), time);
    if (acquisition_) acquisition_->Invalidate();
  }

 private:
  void RefitIfDue() {
    const size_t answers = history_.ranking().size();
    const size_t new_trials = history_.size() - trials_at_fit_;
    if (answers < answers_for_refit_ && new_trials < kMaxRefitInterval) return;
    acquisition_.emplace(features_, history_, sampler_, covariance_, reserve_.Refresh(new_trials));
    trials_at_fit_ = history_.size();
    answers_for_refit_ = answers + std::clamp(answers / 5, kMinRefitInterval, kMaxRefitInterval);
  }

  const Grid grid_;
  const size_t opening_;  // Answers to collect before trusting a model.
  History history_;
  Sampler sampler_;
  Reserve reserve_;
  const Features features_;
  Covariance covariance_;
  std::optional<Acquisition> acquisition_;
  size_t trials_at_fit_ = 0;
  size_t answers_for_refit_ = 0;
};

ModelSearch::ModelSearch(Grid grid, uint32_t evaluations, uint64_t seed)
    : state_(std::make_unique<State>(std::move(grid), evaluations, seed)) {}

ModelSearch::~ModelSearch() = default;

std::vector<Point> ModelSearch::Propose(size_t count) {
  std::vector<Point> batch;
  while (batch.size() < count) {
    std::optional<Point> point = state_->ProposeOne();
    if (!point) break;
    batch.push_back(*std::move(point));
  }
  return batch;
}

void ModelSearch::Tell(const Point& point, std::optional<double> time) {
  state_->Tell(point, time);
}

}  // namespace wgtune::search
