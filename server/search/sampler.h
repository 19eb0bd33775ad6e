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

  // Up to `count` allowed points from all over the grid, out of at most `tries` combinations.
  // Unless the grid has over 2^62 combinations, none is tried twice and all are tried in the end.
  std::vector<Point> Scan(size_t count, size_t tries);

  // Up to `count` allowed points on a random walk from `start`, with repeats. This works where
  // constraints are too tight for a scan, or tie parameters to one another.
  std::vector<Point> Walk(Point start, size_t count, size_t tries);

  // Allowed points that differ from `center` in one parameter: all of them, except that a
  // parameter with very many values gives the nearest and a few others.
  std::vector<Point> Neighbors(const Point& center);

 private:
  uint32_t Below(size_t limit) { return random_() % limit; }
  // Sets `point` to the next combination of the scan; false at its end.
  bool Advance(Point& point);

  const Grid& grid_;
  std::mt19937_64 random_;
  uint64_t combinations_ = 1;  // 0 if there are too many to number.
  uint64_t position_ = 0;
  uint64_t key_;
};

}  // namespace wgtune::search
