#pragma once

#include <cstdint>

#include "tests/bench/replay/measured_space.h"

namespace wgtune::replay {

struct Schedule {
  // Distinct configurations to evaluate; failures count.
  uint32_t budget = 0;
  // How many the search proposes at a time.
  uint32_t batch = 1;
  // How many earlier proposals are still unanswered when it does.
  uint32_t pending = 0;
};

struct Outcome {
  // The optimum divided by the best time found; 0 if all failed.
  double score = 0;
  uint32_t evaluations = 0;
};

// Runs the daemon's search on `space`, looking times up instead of measuring them.
Outcome Replay(const MeasuredSpace& space, const Schedule& schedule, uint64_t seed);

// The exact mean score of evaluating `budget` distinct rows at random.
double RandomSearchScore(const MeasuredSpace& space, uint32_t budget);

}  // namespace wgtune::replay
