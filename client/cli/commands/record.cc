#include <sys/stat.h>

#include <cstring>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow.h"
#include "client/cli/commands/interrupt.h"
#include "client/cli/job/job_words.h"
#include "client/cli/job/printable.h"
#include "client/cli/program/recording_report.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/formats.h"

namespace wgtune::cli {
namespace {

absl::Status MakeJobsFolder(const std::filesystem::path& folder) {
  if (mkdir(folder.c_str(), 0700) == 0) return absl::OkStatus();
  if (errno != EEXIST) return BadInput("--out {}: {}", folder.string(), std::strerror(errno));
  if (std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder)) {
    return absl::OkStatus();
  }
  return BadInput("--out {}: it is not an empty folder; name a new one", folder.string());
}

absl::Status TuneRecorded(Session& session, RecordedKernel& kernel) {
  v1::SubmitRequest request;
  *request.mutable_spec() = *kernel.spec;
  ASSIGN_OR_RETURN(kernel.job, SubmitAndFollow(session, request, /*detach=*/false));
  RETURN_IF_ERROR(OutcomeOf(kernel.job));
  kernel.time_us = kernel.job.baseline().time_us();
  return absl::OkStatus();
}

// Takes the program's data out of the daemon's store again.
absl::Status ForgetCaptures(Connection& daemon, const std::vector<RecordedKernel>& kernels) {
  v1::ForgetRequest request;
  for (const RecordedKernel& kernel : kernels) {
    request.mutable_sha256()->Add(kernel.uploads.begin(), kernel.uploads.end());
    // A stored answer is an earlier run's job, whose inputs may have been kept on purpose.
    if (kernel.job.id() != 0 && !kernel.job.from_store()) request.add_job_ids(kernel.job.id());
  }
  return daemon.Call(&Stub::Forget, request, /*patient=*/true).status();
}

// Standard output is the program's.
void PrintRecording(const Session& session, const std::vector<RecordedKernel>& kernels) {
  std::string text = session.json() ? "" : RecordingReport(kernels);
  for (const RecordedKernel& kernel : kernels) {
    if (!session.json()) break;
    v1::Job job = kernel.job;
    job.set_name(kernel.name);
    if (job.id() == 0) job.set_state(v1::Job::FAILED);
    job.set_error(PrintableLines(kernel.obstacle));
    text += ToJson(job) + "\n";
  }
  std::fputs(text.c_str(), stderr);
}

absl::Status TuneRecording(Session& session, const Arguments& arguments, const LayerRun& run) {
  std::vector<RecordedKernel> kernels = ReadRecording(run, arguments.program[0]);
  if (kernels.empty()) {
    Session::Tell(run.counters().devices == 0 ? kNoDeviceSeen
                                              : "the program submitted no compute dispatch");
    return absl::OkStatus();
  }
  if (run.counters().numbers > layer::kMostDistinctDispatches) {
    Session::Tell(fmt::format("only the first {} distinct dispatches were captured",
                              layer::kMostDistinctDispatches));
  }
  // Whatever else goes wrong with a kernel is only a reason to leave it alone.
  const auto note = [](const absl::Status& error, RecordedKernel& kernel) {
    kernel.obstacle = MessageOf(error);
    return absl::IsUnavailable(error) ? error : absl::OkStatus();
  };
  const std::filesystem::path jobs =
      arguments.keep.empty() ? run.folder().string() : arguments.keep;
  for (RecordedKernel& kernel : kernels) {
    RETURN_IF_ERROR(
        note(PrepareJob(session.daemon(), run.folder(), jobs, arguments.job, kernel), kernel));
  }
  SortCostliestFirst(kernels);
  for (RecordedKernel& kernel : kernels) {
    if (!kernel.spec) continue;
    RETURN_IF_ERROR(note(InterruptTrap::Sprung() ? absl::CancelledError("tuning was interrupted")
                                                 : TuneRecorded(session, kernel),
                         kernel));
  }
  SortCostliestFirst(kernels);
  PrintRecording(session, kernels);
  if (arguments.keep.empty()) RETURN_IF_ERROR(ForgetCaptures(session.daemon(), kernels));
  return InterruptTrap::Sprung() ? absl::CancelledError("interrupted") : absl::OkStatus();
}

absl::StatusOr<ProgramEnd> RecordAndTune(Session& session, const Arguments& arguments) {
  if (v1::JobSpec scratch; !arguments.job.budget.empty()) {
    RETURN_IF_ERROR(Within("--budget", SetBudget({arguments.job.budget}, scratch)));
  }
  if (!arguments.keep.empty()) RETURN_IF_ERROR(MakeJobsFolder(arguments.keep));
  // Beside the jobs, so that inputs can be moved to them.
  ASSIGN_OR_RETURN(const auto run,
                   LayerRun::Make(arguments.keep.empty() ? std::filesystem::temp_directory_path()
                                                         : std::filesystem::path(arguments.keep)));
  // A long run must not be for nothing. This connection is not kept, as the daemon may go idle.
  RETURN_IF_ERROR(Connection(arguments.socket).Call(&Stub::GetStatus, {}).status());

  layer::Orders orders = {.capture_bytes = uint64_t{arguments.max_capture_mib} << 20};
  for (const Format& format : Formats()) {
    orders.formats.push_back({format.vulkan, TexelBytes(format)});
  }
  ASSIGN_OR_RETURN(ProgramEnd end, run->Run(arguments.program, orders));
  if (!end.error.empty()) {
    Session::Tell(end.error);
  } else if (!end.told_to_stop) {
    session.Fail(TuneRecording(session, arguments, *run));
  }
  return end;
}

}  // namespace

absl::Status RecordProgram(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const ProgramEnd end, RecordAndTune(session, arguments));
  if (end.status != 0) EndLike(end);
  return absl::OkStatus();
}

}  // namespace wgtune::cli
