#pragma once

#include <chrono>
#include <optional>

#include "server/tuning/feed.h"
#include "server/tuning/slicer.h"

namespace wgtune::tuning {

// The rounds before the final race. Candidates are timed as soon as they are compiled, and those
// that cannot beat the leader by a margin that matters are settled as early as the noise allows.
class Heats {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  // All must outlive it. The roster has its reference.
  Heats(const plan::Plan& plan, Roster& roster, Feed& feed, Observer& observer);

  // Runs until every candidate has been tried, the deadline has passed, or the job is cancelled.
  // Returns whether all were tried.
  absl::StatusOr<bool> Run(Deadline deadline);

  // The fastest right candidate that has more than one sample; null if there is none.
  Entry* Leader() const;
  // The few contenders that deserve the final race, fastest first.
  Entries Finalists() const;

 private:
  // One call or two of the bench. False if there is nothing to do until more is compiled.
  absl::StatusOr<bool> Step(bool more_to_come);
  absl::Status FirstRuns(const Entries& compiled);
  // One more round for contenders that it could still separate. False if there are none.
  absl::StatusOr<bool> Refine(bool idle);
  // The same for an exhaustive job, where every contender gets as many samples as a finalist.
  absl::StatusOr<bool> TimeAllAlike(bool more_to_come);

  // Times entries beside the leader, and settles those that lose.
  absl::Status TimeAndPrune(Entries entries, uint32_t rounds);
  // `bar_us` is what the leader takes.
  bool CannotWin(const Entry& entry, const Entry& leader, double bar_us) const;
  void UpdateNoise();
  // After a call that ran so many new candidates. Returns what each cost beside its dispatch.
  double Pace(size_t newcomers);
  // By how much a lone sample, which came with this overhead, may be too long.
  double DoubtUs(double overhead_us) const;
  double TypicalUs() const;

  const plan::Plan& plan_;
  Roster& roster_;
  Feed& feed_;
  Observer& observer_;
  Slicer slicer_;
  double noise_ = 0;
  double longest_stall_us_ = 0;
  // What a first run and a slice cost beside the dispatch.
  double first_run_overhead_us_ = 0;
  double slice_overhead_us_ = 0;
  // A sample can cost far more than it shows, as when large buffers are restored for it.
  double cheapest_sample_us_ = 0;
  // How many new candidates to take at once. Some drivers compile at the first dispatch.
  size_t newcomers_ = 4;
  // Spent by TimeAllAlike on the present contenders.
  double alike_us_ = 0;
};

}  // namespace wgtune::tuning
