#include <chrono>
#include <span>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow.h"
#include "client/cli/daemon/find.h"
#include "client/cli/job/files.h"
#include "client/cli/job/printable.h"
#include "client/cli/report/job_formats.h"
#include "client/cli/report/page.h"
#include "client/cli/terminal/job_report.h"
#include "client/cli/terminal/landscape_picture.h"
#include "client/cli/terminal/words.h"

namespace wgtune::cli {
namespace {

// A job with no more candidates than this has them all listed under its landscape.
constexpr int kShortList = 12;
constexpr uint32_t kDetailedPins = 200;
// Explaining runs kernels, so a report of many pins stops doing it after this long.
constexpr std::chrono::seconds kExplainingTime(10);

absl::StatusOr<v1::Trace> TraceOf(Connection& daemon, uint32_t job_id) {
  return daemon.Call(&Stub::GetTrace, RequestFor<v1::JobRequest>(job_id));
}

absl::Status WriteJobAs(Session& session, const std::string& format, const v1::Job& job) {
  if (format == "csv") {
    session.Write(JobAsCsv(job));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const v1::Trace trace, TraceOf(session.daemon(), job.id()));
  if (format == "t4") {
    session.Write(JobAsT4(job, trace));
    return absl::OkStatus();
  }
  if (!IsFinished(job)) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "job {0} gets its trace when it ends; `wgtune watch {0}` waits for that",
                 job.id());
  }
  if (trace.omitted() != 0) {
    Session::Tell(
        fmt::format("the job was too long to trace whole: {} of its compiles and rounds "
                    "are left out",
                    trace.omitted()));
  }
  session.Write(JobAsTraceEvents(job, trace));
  return absl::OkStatus();
}

// All but the explanation.
absl::StatusOr<PinDetails> DetailsOf(Connection& daemon, uint32_t pin_id) {
  PinDetails details;
  ASSIGN_OR_RETURN(details.pin, daemon.Call(&Stub::GetPin, RequestFor<v1::PinRequest>(pin_id)));
  const v1::Pin& pin = details.pin.pin();
  ASSIGN_OR_RETURN(details.job,
                   daemon.Call(&Stub::GetJob, RequestFor<v1::JobRequest>(pin.job_id())));
  ASSIGN_OR_RETURN(details.trace, TraceOf(daemon, pin.job_id()));
  v1::InspectRequest request;
  request.set_module_sha256(pin.problem().module_sha256());
  request.set_entry(details.job.spec().entry());
  details.kernel = daemon.Call(&Stub::Inspect, request);
  return details;
}

// Explains pins for as long as a report may.
class PinExplainer {
 public:
  PinExplainer(Connection& daemon, bool wanted) : daemon_(daemon), wanted_(wanted) {}

  absl::StatusOr<v1::Explanation> Explain(uint32_t pin_id) {
    if (!wanted_) return absl::CancelledError("the report was written with --no-explain");
    if (spent_ > kExplainingTime) {
      return Error(absl::StatusCode::kCancelled,
                   "a report runs only its newest pins; `wgtune report {} -o FILE` runs this one",
                   pin_id);
    }
    v1::ExplainRequest request;
    request.set_pin_id(pin_id);
    const auto start = std::chrono::steady_clock::now();
    absl::StatusOr<v1::Explanation> explanation = daemon_.Call(&Stub::Explain, request);
    spent_ += std::chrono::steady_clock::now() - start;
    if (!explanation.ok() && !std::exchange(told_, true)) {
      Session::Tell(fmt::format("pin {} has no timeline: {}", pin_id,
                                Printable(MessageOf(explanation.status()))));
    }
    return explanation;
  }

 private:
  Connection& daemon_;
  const bool wanted_;
  std::chrono::steady_clock::duration spent_{};
  // Whatever stops one is likely to stop all, and the page says it of each.
  bool told_ = false;
};

}  // namespace

absl::Status ShowJob(Session& session, const Arguments& arguments) {
  const std::string& format = arguments.show_format;
  if (session.json() && !format.empty()) return BadInput("--json and --format exclude each other");
  ASSIGN_OR_RETURN(const v1::Job job, FindJob(session.daemon(), arguments.subject));
  if (!format.empty()) return WriteJobAs(session, format, job);
  const bool all = arguments.all || job.candidates_size() <= kShortList;
  std::string text = JobReport(job, all, LandscapePicture(job, OutputTakesColour()));
  if (!job.error().empty()) text += "  error: " + Printable(job.error()) + "\n";
  session.Print(job, text);
  return absl::OkStatus();
}

absl::Status WriteReport(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto pins, FindPins(session.daemon(), arguments.subject));
  ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(arguments.report_file));
  const size_t detailed =
      std::min<size_t>(pins.size(), arguments.limit != 0 ? arguments.limit : kDetailedPins);
  ReportPage page;
  v1::ListPinsReply covered;
  for (const v1::Pin& pin : pins) {
    page.AddPin(pin);
    if (session.json()) *covered.add_pins() = pin;
  }
  PinExplainer explainer(session.daemon(), !arguments.no_explain);
  for (const v1::Pin& pin : std::span(pins).first(detailed)) {
    ASSIGN_OR_RETURN(PinDetails details, DetailsOf(session.daemon(), pin.id()));
    details.explanation = explainer.Explain(pin.id());
    page.AddDetails(std::move(details));
  }
  RETURN_IF_ERROR(file.Write(page.Html()));
  RETURN_IF_ERROR(file.Commit());
  // Standard output may be the file.
  if (session.json()) session.Print(covered, "");
  Session::Tell(fmt::format(
      "wrote {}: {}{}", Printable(arguments.report_file), Counted(pins.size(), "pin"),
      detailed < pins.size() ? fmt::format(", the newest {} with charts (see --limit)", detailed)
                             : ""));
  return absl::OkStatus();
}

}  // namespace wgtune::cli
