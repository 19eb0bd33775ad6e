#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::search {

// Looks for the fastest point of a grid in few evaluations, guided by a model of the times that
// it has been told. Deterministic for a seed and a sequence of calls. Not thread-safe.
class ModelSearch {
 public:
  // `evaluations` is how many the caller expects to afford; it may stop sooner or go on.
  ModelSearch(Grid grid, uint32_t evaluations, uint64_t seed);
  ~ModelSearch();

  // Up to `count` allowed points that were never proposed or told. Earlier proposals may still be
  // unanswered. Empty once no more can be found.
  std::vector<Point> Propose(size_t count);

  // The time of a point, proposed or not, in any one unit; nullopt if it failed.
  void Tell(const Point& point, std::optional<double> time);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wgtune::search
