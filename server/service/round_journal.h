#pragma once

#include <absl/time/time.h>

#include <optional>

#include "server/service/parts.h"
#include "server/service/task_queue.h"
#include "server/tuning/tune.h"

namespace wgtune::service {

// Follows one go at a job. It stores each round on another thread while the next one runs, and only
// then shows it to watchers: what they have seen survives a crash. Once the job has had its slice
// of time, it breaks the search off if another job is waiting for its first.
class RoundJournal final : public tuning::Observer {
 public:
  // The references must outlive it.
  RoundJournal(Parts& parts, TaskQueue& tasks, const storage::JobRecord& record)
      : parts_(parts), tasks_(tasks), record_(record) {}
  ~RoundJournal() override { tasks_.Drain(); }

  absl::Status OnRound(const v1::Progress& progress,
                       const std::vector<v1::Candidate>& changed) override;
  bool Cancelled() override { return parts_.queue.cancelled(record_.device); }

  const v1::Progress& progress() const { return progress_; }
  // OnRound has broken the search off.
  bool yielded() const { return yielded_; }
  // From the first round to the latest, so that neither a hang nor a fresh start uses up the
  // budget.
  absl::Duration searched() const { return searched_; }

 private:
  bool ShouldYield();

  Parts& parts_;
  TaskQueue& tasks_;
  const storage::JobRecord& record_;
  const absl::Time start_ = absl::Now();
  std::optional<absl::Time> first_round_;
  absl::Duration searched_;
  // How long to have searched before the next look at the queue.
  absl::Duration next_look_;
  v1::Progress progress_;
  bool yielded_ = false;
};

}  // namespace wgtune::service
