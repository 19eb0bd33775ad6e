#include "server/search/history.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wgtune::search {

size_t History::Begin(const Point& point) {
  const auto [entry, added] = numbers_.try_emplace(point, points_.size());
  if (added) {
    points_.push_back(point);
    times_.emplace_back();
  }
  return entry->second;
}

void History::Answer(size_t trial, std::optional<double> time) {
  if (answered(trial)) std::erase(ranking_, trial);
  if (!time || std::isnan(*time)) time = std::numeric_limits<double>::infinity();
  ranking_.insert(ranking_.begin() + CountFaster(*time), trial);
  times_[trial] = time;
}

size_t History::CountFaster(double time) const {
  const auto time_of = [&](size_t trial) { return *times_[trial]; };
  return std::ranges::lower_bound(ranking_, time, {}, time_of) - ranking_.begin();
}

std::vector<size_t> History::Representatives(size_t limit) const {
  if (ranking_.size() <= limit) return ranking_;
  const size_t half = limit / 2;
  std::vector<size_t> trials(ranking_.begin(), ranking_.begin() + half);
  for (size_t i = 0; i < half; ++i) {
    trials.push_back(ranking_[half + i * (ranking_.size() - half) / half]);
  }
  return trials;
}

std::vector<std::optional<float>> History::Scores(std::span<const size_t> trials) const {
  std::vector<std::optional<float>> scores(trials.size());
  float sum = 0;
  int count = 0;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (!answered(trials[i])) continue;
    // The root spreads the leaders, whose order matters, and bunches the stragglers.
    scores[i] = std::sqrt((CountFaster(*times_[trials[i]]) + 1.0f) / ranking_.size());
    sum += *scores[i];
    ++count;
  }
  for (std::optional<float>& score : scores) {
    if (score) *score -= sum / count;
  }
  return scores;
}

}  // namespace wgtune::search
