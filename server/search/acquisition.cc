#include "server/search/acquisition.h"

#include <algorithm>

namespace wgtune::search {
namespace {

// The costs of fitting and predicting are cubic and quadratic in the trials, hence these limits.
constexpr size_t kMaxFitted = 128;
constexpr size_t kMaxModeled = 256;
constexpr size_t kMaxPending = 64;
// The fastest trials, whose neighbors are always candidates.
constexpr size_t kLeaders = 8;
// How often a choice may move on to a more promising neighbor.
constexpr int kClimbs = 2;

Eigen::ArrayXXf RowsOf(const Features& features, const History& history,
                       const std::vector<size_t>& trials) {
  std::vector<Point> points;
  points.reserve(trials.size());
  for (const size_t trial : trials) points.push_back(history.point(trial));
  return features.Of(points);
}

const Covariance& Refit(Covariance& covariance, const Features& features, const History& history) {
  const std::vector<size_t> trials = history.Representatives(kMaxFitted);
  Eigen::VectorXf scores(trials.size());
  std::ranges::transform(history.Scores(trials), scores.begin(), [](auto score) { return *score; });
  covariance.Fit(RowsOf(features, history, trials), scores);
  return covariance;
}

std::vector<size_t> TrialsToModel(const History& history) {
  std::vector<size_t> trials = history.Representatives(kMaxModeled);
  for (size_t i = history.size() - std::min(history.size(), kMaxPending); i < history.size(); ++i) {
    if (!history.answered(i)) trials.push_back(i);
  }
  return trials;
}

}  // namespace

Acquisition::Acquisition(const Features& features, const History& history, Sampler& sampler,
                         Covariance& covariance, std::span<const Point> spread)
    : features_(features),
      history_(history),
      sampler_(sampler),
      modeled_(TrialsToModel(history)),
      posterior_(Refit(covariance, features, history), RowsOf(features, history, modeled_)),
      next_trial_(history.size()) {
  Offer(spread);
}

void Acquisition::Offer(std::span<const Point> points) {
  const size_t first = candidates_.size();
  for (const Point& point : points) {
    if (!history_.Contains(point) && offered_.insert(point).second) candidates_.push_back(point);
  }
  if (candidates_.size() == first) return;
  posterior_.AddCandidates(features_.Of(std::span(candidates_).subspan(first)));
}

void Acquisition::Expand(const Point& center) {
  if (expanded_.insert(center).second) Offer(sampler_.Neighbors(center));
}

void Acquisition::CatchUp() {
  for (; next_trial_ < history_.size(); ++next_trial_) {
    posterior_.AddTrial(RowsOf(features_, history_, {next_trial_}));
    modeled_.push_back(next_trial_);
  }
  if (scored_) return;
  posterior_.SetScores(history_.Scores(modeled_));
  scored_ = true;
  for (size_t rank = 0; rank < std::min(kLeaders, history_.ranking().size()); ++rank) {
    Expand(history_.point(history_.ranking()[rank]));
  }
}

std::optional<Point> Acquisition::Choose() {
  CatchUp();
  std::optional<Point> best;
  float best_gain = -1;
  size_t next = 0;
  for (int climbs = 0; next < candidates_.size(); ++climbs) {
    for (const float gain : posterior_.ExpectedImprovement(next)) {
      const Point& candidate = candidates_[next++];
      if (gain > best_gain && !history_.Contains(candidate)) {
        best_gain = gain;
        best = candidate;
      }
    }
    if (best && climbs < kClimbs) Expand(*best);
  }
  return best;
}

}  // namespace wgtune::search
