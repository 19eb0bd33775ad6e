#pragma once

#include <map>
#include <vector>

#include "server/tuning/roster.h"

namespace wgtune::tuning {

struct Entrants {
  // The pin that stands, if any. It keeps its place unless it is beaten beyond the noise.
  Entry* pin = nullptr;
  Entries challengers;
};

struct RaceResult {
  // Null if no entrant is right.
  Entry* winner = nullptr;
  // The baseline's time kept shifting, so nothing is decided.
  bool drifted = false;
  // The fresh samples of the baseline and of each entrant that is right.
  std::map<Entry*, std::vector<float>> samples;
};

// Races the baseline and the entrants on fresh, interleaved samples, and checks each once more.
// Those that picked the challengers are not used, since they favour whoever was lucky. All must
// be compiled. A cancelled race returns what it has.
absl::StatusOr<RaceResult> RunFinalRace(Roster& roster, const Entrants& entrants,
                                        Observer& observer);

}  // namespace wgtune::tuning
