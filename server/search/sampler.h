#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::search {

// Finds allowed points of a grid without listing it. Every call does a bounded amount of work.
class Sampler {
 public:
  // `grid` must outlive the sampler.
  Sampler(const Grid& grid, uint64_t seed);

  // Up to `count` allowed points out of the next `tries` combinations of a shuffled, endless cycle.
  std::vector<Point> Scan(size_t count, size_t tries);
  // How many combinations scans have tried, and after how many they have seen everything.
  uint64_t position() const { return position_; }
  uint64_t period() const { return period_; }

  // Up to `count` allowed points on a random walk from `start`, with repeats. This works where
  // constraints are too tight for a scan.
  std::vector<Point> Walk(Point start, size_t count, size_t tries);

  // Allowed points that differ from `center` in one parameter, and some that need a second change
  // to be allowed; a sample, if there are many.
  std::vector<Point> Neighbors(const Point& center);

  // A random index into `limit` things.
  uint32_t Below(size_t limit) { return random_() % limit; }

 private:
  // Sets `point` to the next combination of the cycle.
  void Advance(Point& point);
  void Mutate(Point& point);

  const Grid& grid_;
  std::mt19937_64 random_;
  uint64_t key_;
  uint64_t period_;
  uint64_t position_ = 0;
};

}  // namespace wgtune::search
