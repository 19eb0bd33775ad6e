#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "server/plan/plan.h"
#include "server/tuning/bench.h"
#include "wgtune/v1/job.pb.h"

namespace wgtune::tuning {

// What the store knows that bears on a job.
struct History {
  // The problem's pin. It joins the final race, and moves only for a gain beyond the noise.
  std::optional<v1::Candidate> pin;
  // Results for this very workload, baseline and device, from an interrupted run of the job or a
  // job with another space. They are not measured again, except in the final race.
  std::vector<v1::Candidate> measured;
  // Recent winners on this device, which are tried early.
  std::vector<v1::Candidate> hints;
  // Replaces the search: this candidate wins if it is right and not slower than the baseline.
  std::optional<v1::Candidate> requested;
  // The part of the budget that interrupted runs of the job have used.
  std::chrono::milliseconds searched{0};
};

// How long a job may search; nullopt if it has no limit.
std::optional<std::chrono::milliseconds> BudgetOf(const v1::JobSpec& spec);

// Follows a running job, on the thread that called Tune.
class Observer {
 public:
  virtual ~Observer() = default;

  // After each round, with the whole of every candidate that it changed. An error ends the job.
  virtual absl::Status OnRound(const v1::Progress& progress,
                               const std::vector<v1::Candidate>& changed) = 0;
  // Asked between rounds.
  virtual bool Cancelled() = 0;
};

struct Outcome {
  // Has state (DONE, INCONCLUSIVE or CANCELLED), best, baseline, gain, candidates (fastest first),
  // progress and the notes of the tuning itself.
  v1::Job job;
  // For a job that is DONE: the best candidate's pipeline cache data.
  worker::Blob blob;
};

// Searches a plan's space and decides its pin.
absl::StatusOr<Outcome> Tune(const plan::Plan& plan, const History& history, Bench& bench,
                             Observer& observer);

}  // namespace wgtune::tuning
