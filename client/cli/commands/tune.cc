#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow.h"
#include "client/cli/commands/interrupt.h"
#include "client/cli/daemon/find.h"
#include "client/cli/daemon/transfer.h"
#include "client/cli/job/files.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/job_report.h"
#include "kernel/launch/dims.h"

namespace wgtune::cli {
namespace {

// Prints a job, and returns what it means for the exit status.
absl::Status PrintSubmitted(Session& session, const v1::Job& job, const std::string& gap = "") {
  if (!IsFinished(job)) {
    session.Print(job, fmt::format("{}: submitted as job {}; `wgtune watch {}` follows it\n",
                                   TitleOf(job), job.id(), job.id()));
    return absl::OkStatus();
  }
  session.Print(job, gap + JobReport(job, /*all=*/false));
  return OutcomeOf(job);
}

absl::StatusOr<v1::Job> TuneAtSizes(Session& session, const Arguments& arguments,
                                    const JobFile& file, const Sizes& sizes) {
  ASSIGN_OR_RETURN(const LoadedJob loaded, LoadJob(file, sizes));
  if (!arguments.save_module.empty()) {
    RETURN_IF_ERROR(WriteFile(arguments.save_module, loaded.module));
  }
  RETURN_IF_ERROR(Locate(file, UploadJob(session.daemon(), loaded)));
  v1::SubmitRequest request;
  *request.mutable_spec() = loaded.spec;
  request.set_force(arguments.force);
  request.set_device(arguments.device);
  absl::StatusOr<v1::Job> job = SubmitAndFollow(session, request, arguments.detach);
  if (!job.ok()) return Locate(file, job.status());
  return job;
}

// A job that has no result still gets its line of JSON, so that lines and jobs correspond.
void ReportRefusal(Session& session, const std::string& name, const absl::Status& error) {
  v1::Job job;
  job.set_name(name);
  job.set_state(v1::Job::FAILED);
  job.set_error(PrintableLines(MessageOf(error)));
  job.set_error_code(error.raw_code());
  session.Print(job, "");
  session.Fail(error);
}

bool MustStop(const Session& session) {
  return InterruptTrap::Sprung() || session.exit_status() == kNoDaemon;
}

absl::Status TuneFile(Session& session, const Arguments& arguments, const std::string& path,
                      std::string& gap) {
  ASSIGN_OR_RETURN(const JobFile file, ReadJob(path, arguments.job));
  ASSIGN_OR_RETURN(const std::vector<Sizes> combinations, SizesOf(file));
  if (!arguments.save_module.empty() && (arguments.files.size() > 1 || combinations.size() > 1)) {
    return BadInput("--save-module holds one module; give one job and one problem size");
  }
  session.daemon().PrepareToTune(arguments.device);
  for (const Sizes& sizes : combinations) {
    if (MustStop(session)) break;
    const auto at_sizes = [&](const absl::Status& error) -> absl::Status {
      if (error.ok() || combinations.size() == 1) return error;
      return Within("at " + absl::StrJoin(sizes, " ", absl::PairFormatter("=")), error);
    };
    const absl::StatusOr<v1::Job> job = TuneAtSizes(session, arguments, file, sizes);
    if (job.ok()) {
      session.Fail(at_sizes(Locate(file, PrintSubmitted(session, *job, std::exchange(gap, "\n")))));
    } else {
      ReportRefusal(session, file.spec.name(), at_sizes(job.status()));
    }
  }
  return absl::OkStatus();
}

// Reads a candidate as `wgtune show` prints it: "16x8 subgroup=32 tile=4".
absl::StatusOr<v1::Candidate> ParseCandidate(const std::string& text) {
  absl::Status malformed = BadInput(
      "expected a workgroup size, then any other values, as in `16x8 subgroup=32 tile=4`; found "
      "`{}`",
      text);
  const std::vector<std::string> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  if (words.empty()) return malformed;
  const std::optional<Dims> local = ParseLocalSize(words[0]);
  if (!local) return malformed;
  v1::Candidate candidate;
  Assign(*local, candidate.mutable_local());
  for (size_t i = 1; i < words.size(); ++i) {
    const auto assignment = SplitAssignment("pin", words[i]);
    int64_t value = 0;
    if (!assignment.ok() || !absl::SimpleAtoi(assignment->second, &value)) return malformed;
    if (assignment->first != "subgroup") {
      (*candidate.mutable_constants())[assignment->first] = value;
    } else if (value >= 0 && value <= UINT32_MAX) {
      candidate.set_subgroup(value);
    } else {
      return malformed;
    }
  }
  return candidate;
}

// The stored job that a name or id means. A name must not stand for several problems.
absl::StatusOr<v1::JobSpec> StoredSpec(Connection& daemon, const std::string& word) {
  ASSIGN_OR_RETURN(const v1::Job job, FindJob(daemon, word));
  if (word == fmt::to_string(job.id())) return job.spec();
  if (const auto pins = FindPins(daemon, word); pins.ok() && pins->size() > 1) {
    return BadInput("`{}` has {} pins; give the id of one's job, which `wgtune pins {}` shows",
                    word, pins->size(), word);
  }
  return job.spec();
}

}  // namespace

absl::Status Tune(Session& session, const Arguments& arguments) {
  std::string gap;
  for (const std::string& path : arguments.files) {
    if (MustStop(session)) break;
    if (const absl::Status error = TuneFile(session, arguments, path, gap); !error.ok()) {
      ReportRefusal(session, Printable(std::filesystem::path(path).stem().string()), error);
    }
  }
  if (InterruptTrap::Sprung() && session.exit_status() == kDone) {
    return absl::CancelledError("interrupted");
  }
  return absl::OkStatus();
}

absl::Status PinCandidate(Session& session, const Arguments& arguments) {
  v1::SubmitRequest request;
  ASSIGN_OR_RETURN(*request.mutable_pin(), ParseCandidate(absl::StrJoin(arguments.words, " ")));
  request.set_device(arguments.device);
  JobFile file{.path = arguments.subject};
  if (IsKernelFile(file.path) || file.path.extension() == ".toml") {
    ASSIGN_OR_RETURN(file, ReadJob(arguments.subject, arguments.job));
    session.daemon().PrepareToTune(arguments.device);
    ASSIGN_OR_RETURN(const LoadedJob loaded, LoadOnlyJob(file));
    RETURN_IF_ERROR(Locate(file, UploadJob(session.daemon(), loaded)));
    *request.mutable_spec() = loaded.spec;
  } else if (arguments.job == JobFlags{}) {
    ASSIGN_OR_RETURN(*request.mutable_spec(), StoredSpec(session.daemon(), arguments.subject));
  } else {
    return BadInput(
        "options cannot change the stored job `{}`; name its job file or kernel instead",
        arguments.subject);
  }
  const absl::StatusOr<v1::Job> job = SubmitAndFollow(session, request, /*detach=*/false);
  return Locate(file, job.ok() ? PrintSubmitted(session, *job) : job.status());
}

}  // namespace wgtune::cli
