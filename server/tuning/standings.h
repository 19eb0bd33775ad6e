#pragma once

#include "server/tuning/final_race.h"

namespace wgtune::tuning {

// Writes the result of a job into `job`: its best, baseline, gain and candidates. `race` has no
// samples if it never ran; its winner is then the best so far, if there is one.
void WriteStandings(Roster& roster, const RaceResult& race, bool exhaustive, v1::Job& job);

}  // namespace wgtune::tuning
