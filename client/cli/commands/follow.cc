#include "client/cli/commands/follow.h"

#include "client/cli/commands/interrupt.h"
#include "client/cli/daemon/find.h"
#include "client/cli/terminal/progress_bar.h"

namespace wgtune::cli {

bool IsFinished(const v1::Job& job) {
  return job.state() != v1::Job::QUEUED && job.state() != v1::Job::RUNNING;
}

absl::StatusOr<v1::Job> FollowJob(Session& session, const v1::Job& job) {
  if (IsFinished(job) && job.has_spec()) return job;
  ASSIGN_OR_RETURN(Stub* const stub, session.daemon().Connect());
  grpc::ClientContext context;
  const auto stream = stub->Watch(&context, RequestFor<v1::JobRequest>(job.id()));
  v1::Job latest;
  const ProgressBar bar;
  while (stream->Read(&latest) && !IsFinished(latest)) bar.Show(latest);
  // Waiting for the end of the stream would only cost time.
  if (IsFinished(latest)) return latest;
  absl::Status ended = session.daemon().Outcome(stream->Finish());
  if (!ended.ok() && !absl::IsUnavailable(ended)) return ended;
  return Error(absl::StatusCode::kUnavailable,
               "{}; job {} resumes when the daemon is back, and `wgtune watch {}` follows it",
               MessageOf(ended), job.id(), job.id());
}

absl::StatusOr<v1::Job> SubmitAndFollow(Session& session, const v1::SubmitRequest& request,
                                        bool detach) {
  Connection& daemon = session.daemon();
  // Set first, so that no moment leaves an accepted job running.
  InterruptTrap trap;
  ASSIGN_OR_RETURN(v1::Job job, daemon.Submit(request));
  trap.OnInterrupt([&daemon, id = job.id()] {
    // Following the job reports how this ended.
    daemon.Call(&Stub::Cancel, RequestFor<v1::JobRequest>(id), /*patient=*/true).IgnoreError();
  });
  if (detach) return job;
  return FollowJob(session, job);
}

absl::Status OutcomeOf(const v1::Job& job) {
  switch (job.state()) {
    case v1::Job::DONE:
      return absl::OkStatus();
    case v1::Job::CANCELLED:
      return Error(absl::StatusCode::kAborted, "job {} was cancelled", job.id());
    case v1::Job::INCONCLUSIVE:
      return Error(absl::StatusCode::kAborted,
                   "the timings of job {} would not settle; try again when the GPU is idle",
                   job.id());
    default:
      return job.error_code() == grpc::StatusCode::INVALID_ARGUMENT
                 ? absl::InvalidArgumentError(job.error())
                 : absl::AbortedError(job.error());
  }
}

}  // namespace wgtune::cli
