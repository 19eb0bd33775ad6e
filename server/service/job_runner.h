#pragma once

#include <thread>

#include "server/service/admission.h"
#include "server/service/janitor.h"
#include "server/service/job_queue.h"
#include "server/service/retuner.h"
#include "server/service/worker_session.h"
#include "server/tuning/tune.h"

namespace wgtune::service {

// Runs the queue's jobs one at a time, on a thread of its own, until the queue is stopped.
class JobRunner {
 public:
  JobRunner(storage::Store& store, Supervisor& supervisor, JobQueue& queue, Admission& admission,
            Retuner& retuner, PinFeed& feed, Janitor& janitor);

 private:
  // One go at a job. The session outlasts the publishing of the result, since freeing takes time.
  struct Attempt {
    TakenJob job;
    ReadyWorker worker;
    std::unique_ptr<WorkerSession> session;
    v1::Progress progress;
    v1::Trace trace;
  };

  // These fail only where the runner cannot go on: with no device, or no store.
  absl::Status RunAll();
  absl::Status Run(Attempt& attempt);
  absl::Status Publish(const Attempt& attempt, v1::Job job);

  absl::StatusOr<tuning::Outcome> Tune(Attempt& attempt);
  // Stores the end of a job, and returns the job with its candidates.
  absl::StatusOr<v1::Job> Commit(const Attempt& attempt, tuning::Outcome outcome);

  storage::Store& store_;
  Supervisor& supervisor_;
  JobQueue& queue_;
  Admission& admission_;
  Retuner& retuner_;
  PinFeed& feed_;
  Janitor& janitor_;
  TaskQueue journal_{"storing a round"};
  std::jthread thread_;
};

}  // namespace wgtune::service
