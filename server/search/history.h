#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::search {

// The trials of a search, numbered as they begin: every point that was proposed or told.
class History {
 public:
  // Returns the number of the point's trial, which is new unless it has one.
  size_t Begin(const Point& point);
  // Sets or replaces a trial's time; nullopt if it failed.
  void Answer(size_t trial, std::optional<double> time);

  size_t size() const { return points_.size(); }
  bool Contains(const Point& point) const { return numbers_.contains(point); }
  const Point& point(size_t trial) const { return points_[trial]; }
  bool answered(size_t trial) const { return times_[trial].has_value(); }

  // The answered trials, fastest first and failures last.
  const std::vector<size_t>& ranking() const { return ranking_; }

  // At most `limit` answered trials: half are the fastest, the others spread over the ranking.
  std::vector<size_t> Representatives(size_t limit) const;

  // What a model should learn of `trials`: lower is better, the mean is 0, and unanswered ones
  // have none. Only the order of the times counts, so neither their unit nor an outlier does.
  std::vector<std::optional<float>> Scores(std::span<const size_t> trials) const;

 private:
  size_t CountFaster(double time) const;

  std::vector<Point> points_;
  std::vector<std::optional<double>> times_;  // Infinite for a failure.
  absl::flat_hash_map<Point, size_t> numbers_;
  std::vector<size_t> ranking_;
};

}  // namespace wgtune::search
