#pragma once

#include <vector>

#include "tests/e2e/harness/daemon.h"

namespace wgtune::bench {

// A daemon's store with many pins. A few are really tuned, one for each kernel; the rest are copies
// for other ranges, each with a job of 100 samples and with 10 dispatch timings.
class FilledStore {
 public:
  // Leaves the daemon stopped.
  FilledStore(e2e::Daemon& daemon, uint32_t pins);

  uint32_t pins() const { return pins_; }
  // The problem of each pin. A pin's range is a multiple of 64, and its id is `index` + 1.
  v1::Problem ProblemOf(uint32_t index) const;
  // The job of the first pin.
  const v1::JobSpec& spec() const { return tuned_.front().spec(); }

 private:
  const uint32_t pins_;
  std::vector<v1::Job> tuned_;
};

}  // namespace wgtune::bench
