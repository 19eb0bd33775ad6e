#pragma once

#include <thread>

#include "server/service/parts.h"
#include "server/service/round_journal.h"
#include "server/service/sentry.h"

namespace wgtune::service {

// Runs a device's jobs one at a time, on a thread of its own, until the queue is stopped. The
// runner of the first device starts those of the others, once it has learned of them.
class JobRunner {
 public:
  explicit JobRunner(Parts& parts, uint32_t device = 0);

 private:
  // One go at a job. The session outlasts the publishing of the result, since freeing takes time.
  struct Attempt {
    TakenJob job;
    ReadyWorker worker;
    std::unique_ptr<WorkerSession> session;
    std::optional<Sentry> sentry;
    v1::Progress progress;
    v1::Trace trace;
    absl::Duration searched;
    bool yielded = false;
  };

  void StartOtherRunners(const v1::ListDevicesReply& all);

  // These fail only where the runner cannot go on: with no device, or no store.
  absl::Status RunAll();
  absl::Status Run(Attempt& attempt);
  absl::Status GetWorker(Attempt& attempt);
  // After a loss of the worker. Leaves `loss` OK if the job is to go on, and else why it fails.
  absl::Status Recover(Attempt& attempt, absl::Status& loss);
  absl::Status Publish(const Attempt& attempt, v1::Job job);

  absl::Status OpenSession(Attempt& attempt);
  absl::StatusOr<tuning::Outcome> Tune(Attempt& attempt);
  // Stores the end of a job, and returns the job with its candidates.
  absl::StatusOr<v1::Job> Commit(const Attempt& attempt, tuning::Outcome outcome);

  Parts& parts_;
  storage::Store& store_;
  JobQueue& queue_;
  const uint32_t device_;
  Retuner::Cursor stale_pins_;
  std::vector<std::unique_ptr<JobRunner>> others_;
  TaskQueue journal_{"storing a round"};
  std::jthread thread_;
};

}  // namespace wgtune::service
