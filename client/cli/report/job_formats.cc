#include "client/cli/report/job_formats.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/job_report.h"
#include "client/cli/terminal/landscape.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

using Document = nlohmann::ordered_json;

// A spreadsheet runs a cell that starts with one of =+-@, quoted or not, unless ' comes first.
std::string CsvText(const std::string& text) {
  std::string cell = Printable(text);
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && first == cell.find_first_of("=+-@")) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

std::string CsvTime(double time) { return time > 0 ? fmt::format("{:.3f}", time) : ""; }

// In ASCII, so that it is harmless on a terminal too.
std::string TextOf(const Document& document) { return document.dump(-1, ' ', true) + "\n"; }

// These keep nanoseconds, and drop the digits that a float only seems to have.
double MsFromUs(double us) { return std::round(us * 1e3) / 1e6; }
double UsFromMs(double ms) { return std::round(ms * 1e6) / 1e3; }

// Null for a candidate that was never tried. `ran` has the labels that reached the GPU.
const char* InvalidityOf(const v1::Candidate& candidate, const std::set<std::string>& ran) {
  switch (candidate.status()) {
    case v1::Candidate::SCREENED:
      return "timeout";
    case v1::Candidate::WRONG:
      return "correctness";
    case v1::Candidate::ILLEGAL:
      return "constraints";
    case v1::Candidate::FAILED:
      return ran.contains(LabelOf(candidate)) ? "runtime" : "compile";
    default:
      return IsRight(candidate) ? "correct" : nullptr;
  }
}

// Perfetto lists threads by id.
constexpr uint32_t kJobThread = 1;
constexpr uint32_t kGpuThread = 2;
constexpr uint32_t kFirstCompileThread = 3;

Document NameEvent(const char* kind, uint32_t thread, const std::string& name) {
  return {{"ph", "M"}, {"name", kind}, {"pid", 1}, {"tid", thread}, {"args", {{"name", name}}}};
}

Document SpanEvent(const char* category, const std::string& name, uint32_t thread, double start_ms,
                   double duration_ms) {
  return {{"ph", "X"},
          {"cat", category},
          {"name", name},
          {"pid", 1},
          {"tid", thread},
          {"ts", UsFromMs(start_ms)},
          {"dur", UsFromMs(duration_ms)}};
}

}  // namespace

std::string JobAsCsv(const v1::Job& job) {
  const Dimensions dimensions(job);
  std::string csv = "job,name,device";
  for (const std::string& name : dimensions.names()) csv += "," + CsvText(name);
  csv += ",status,baseline,time_us,compile_ms,samples_us,reason\n";
  const std::string lead =
      fmt::format("{},{},{}", job.id(), CsvText(job.name()), CsvText(job.device()));
  const std::string baseline = job.has_baseline() ? LabelOf(job.baseline()) : "";
  for (const v1::Candidate& candidate : job.candidates()) {
    csv += fmt::format(
        "{},{},{},{:d},{},{},{},{}\n", lead, fmt::join(dimensions.ValuesOf(candidate), ","),
        EnumText(candidate.status()), LabelOf(candidate) == baseline, CsvTime(ShownTime(candidate)),
        CsvTime(candidate.compile_ms()),
        IsRight(candidate) ? fmt::format("{:.3f}", fmt::join(candidate.samples_us(), " ")) : "",
        CsvText(candidate.reason()));
  }
  return csv;
}

std::string JobAsT4(const v1::Job& job, const v1::Trace& trace) {
  std::set<std::string> ran;
  for (const v1::Trace::Round& round : trace.rounds()) {
    for (const uint32_t index : round.candidates()) ran.insert(trace.candidates().at(index));
  }
  const Dimensions dimensions(job);
  const std::string timestamp = google::protobuf::util::TimeUtil::ToString(job.submitted());
  Document results = Document::array();
  for (const v1::Candidate& candidate : job.candidates()) {
    const char* invalidity = InvalidityOf(candidate, ran);
    if (invalidity == nullptr) continue;
    Document configuration;
    const std::vector<int64_t> values = dimensions.ValuesOf(candidate);
    for (size_t i = 0; i < values.size(); ++i) configuration[dimensions.names()[i]] = values[i];
    Document runtimes = Document::array();
    Document measurements = Document::array();
    if (IsRight(candidate)) {
      for (const float sample : candidate.samples_us()) runtimes.push_back(MsFromUs(sample));
      measurements.push_back(
          {{"name", "time"}, {"value", MsFromUs(candidate.time_us())}, {"unit", "ms"}});
    }
    results.push_back(
        {{"timestamp", timestamp},
         {"configuration", configuration},
         {"times",
          {{"compilation_time", MsFromUs(1e3 * candidate.compile_ms())}, {"runtimes", runtimes}}},
         {"invalidity", invalidity},
         {"correctness", IsRight(candidate) ? 1 : 0},
         {"measurements", measurements},
         {"objectives", Document::array({"time"})}});
  }
  return TextOf({{"schema_version", "1.0.0"},
                 {"metadata",
                  {{"timeunit", "milliseconds"},
                   {"autotuner", "wgtune"},
                   {"compute_api", "Vulkan"},
                   {"device", job.device()},
                   {"name", job.name()}}},
                 {"results", std::move(results)}});
}

std::string JobAsTraceEvents(const v1::Job& job, const v1::Trace& trace) {
  Document events = {
      NameEvent("process_name", kJobThread, "wgtune " + TitleOf(job)),
      NameEvent("thread_name", kJobThread, "job"),
      NameEvent("thread_name", kGpuThread, "GPU: " + job.device()),
      SpanEvent("job", fmt::format("job {}", job.id()), kJobThread, 0, job.wall_ms())};
  std::set<uint32_t> threads;
  for (const v1::Trace::Compile& compile : trace.compiles()) {
    const uint32_t thread = kFirstCompileThread + compile.thread();
    if (threads.insert(thread).second) {
      events.push_back(
          NameEvent("thread_name", thread, fmt::format("compile {}", compile.thread())));
    }
    events.push_back(SpanEvent("compile", trace.candidates().at(compile.candidate()), thread,
                               compile.start_ms(), compile.duration_ms()));
  }
  for (const v1::Trace::Round& round : trace.rounds()) {
    Document event =
        SpanEvent("gpu", EnumText(round.kind()), kGpuThread, round.start_ms(), round.duration_ms());
    Document& args = event["args"] = {{"samples", round.samples()}};
    for (const uint32_t index : round.candidates()) {
      args["candidates"].push_back(trace.candidates().at(index));
    }
    for (const float time : round.times_us()) args["times_us"].push_back(UsFromMs(time / 1e3));
    if (round.has_leader()) {
      args["leader"] = trace.candidates().at(round.leader());
      events.push_back({{"ph", "C"},
                        {"name", "best so far"},
                        {"pid", 1},
                        {"ts", UsFromMs(round.start_ms() + round.duration_ms())},
                        {"args", {{"us", UsFromMs(round.leader_us() / 1e3)}}}});
    }
    events.push_back(std::move(event));
  }
  return TextOf({{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}});
}

}  // namespace wgtune::cli
