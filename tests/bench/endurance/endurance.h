#pragma once

#include "tests/e2e/harness/daemon.h"

// Each run prints what it saw, and returns whether all was well.
namespace wgtune::bench {

// Kills the daemon or its worker at random moments while clients tune, and then looks for every job
// and pin that was acknowledged.
bool RunKills(e2e::Daemon& daemon, int kills);

// Has 64 clients mix every kind of call beside a long job, some stalling and some vanishing.
bool RunSoak(e2e::Daemon& daemon, int seconds);

}  // namespace wgtune::bench
