#include "client/cli/commands/follow.h"
#include "client/cli/commands/listing.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/job_report.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

std::vector<std::string> JobCells(const v1::Job& job) {
  const bool done = job.state() == v1::Job::DONE;
  std::string state = EnumText(job.state());
  if (job.state() == v1::Job::RUNNING && job.progress().total() > 0) {
    state += fmt::format(" {}/{}", job.progress().done(), job.progress().total());
  }
  return {fmt::to_string(job.id()),
          job.name(),
          RangeText(job.global()),
          state,
          done ? LabelOf(job.best()) : "",
          done ? RatioText(job.gain().ratio()) : "",
          IsFinished(job) ? TimeText(1e3 * job.wall_ms()) : "",
          DateText(job.submitted())};
}

}  // namespace

absl::Status ListJobs(Session& session, const Arguments& arguments) {
  return PrintListing(
      session, arguments, "jobs", &Stub::ListJobs,
      Table({">JOB", "NAME", "RANGE", "STATE", "BEST", ">GAIN", ">TOOK", "SUBMITTED"}), JobCells);
}

absl::Status WatchJob(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const v1::Job found, FindJob(session.daemon(), arguments.subject));
  ASSIGN_OR_RETURN(const v1::Job job, FollowJob(session, found));
  session.Print(job, JobReport(job, /*all=*/false));
  return OutcomeOf(job);
}

absl::Status CancelJobs(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, FindJobs(session.daemon(), arguments.subject));
  const v1::Job newest = jobs[0];
  std::erase_if(jobs, IsFinished);
  if (jobs.empty()) jobs = {newest};
  // Newest first, so that none of the queued ones gets to start.
  for (const v1::Job& listed : jobs) {
    ASSIGN_OR_RETURN(const v1::Job job,
                     session.daemon().Call(&Stub::Cancel, RequestFor<v1::JobRequest>(listed.id()),
                                           /*patient=*/true));
    const bool too_late =
        IsFinished(listed) || (IsFinished(job) && job.state() != v1::Job::CANCELLED);
    session.Print(job, fmt::format("{}: job {} {}\n", TitleOf(job), job.id(),
                                   too_late ? "had already ended: " + EnumText(job.state())
                                            : "is cancelled"));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::cli
