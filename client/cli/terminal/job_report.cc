#include "client/cli/terminal/job_report.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/landscape.h"
#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

using v1::Candidate;

// A summary lists this many of the fastest, and of those that went wrong.
constexpr int kFastestShown = 5;
constexpr int kFaultyShown = 3;

std::string Verdict(const v1::Job& job) {
  const v1::Gain& gain = job.gain();
  const std::string best = LabelOf(job.best());
  const std::string baseline = fmt::format(
      "the {}baseline {}", job.baseline_guessed() ? "guessed " : "", LabelOf(job.baseline()));
  if (best == LabelOf(job.baseline())) {
    return fmt::format("{} stays, at {}; nothing beat it beyond the noise", baseline,
                       TimeText(job.best().time_us()));
  }
  if (gain.low() <= 1 && gain.high() >= 1) {
    return fmt::format("{} ties with {}, within the noise", best, baseline);
  }
  return fmt::format("{} is {} as fast as {}", best, RatioText(gain.ratio()), baseline);
}

// Whether a candidate that did not win looks much faster than the one that did.
bool NoiseHidesAGain(const v1::Job& job) {
  constexpr double kMuchFaster = 0.8;
  return std::ranges::any_of(job.candidates(), [&](const Candidate& candidate) {
    return candidate.status() == Candidate::TIED &&
           candidate.time_us() < kMuchFaster * job.best().time_us();
  });
}

std::vector<std::string> Headline(const v1::Job& job) {
  const v1::Gain& gain = job.gain();
  std::vector<std::string> lines;
  std::string where = fmt::format("job {}", job.id());
  if (!job.device().empty()) where += " on " + job.device();
  if (job.state() == v1::Job::DONE) {
    lines.push_back(Verdict(job));
    if (LabelOf(job.best()) != LabelOf(job.baseline())) {
      lines.push_back(fmt::format(
          "{} against {}; {} to {} with {:.3g}% confidence, from {} each",
          TimeText(job.best().time_us()), TimeText(job.baseline().time_us()), RatioText(gain.low()),
          RatioText(gain.high()), 100 * gain.confidence(), Counted(gain.samples(), "sample")));
    }
    if (NoiseHidesAGain(job)) {
      lines.emplace_back("others looked faster, but timings were noisy: --force on an idle device");
    }
    lines.push_back(job.from_store() ? fmt::format("pin {}, stored by {}; --force measures again",
                                                   job.pin_id(), where)
                                     : fmt::format("pin {}, by {}, in {}", job.pin_id(), where,
                                                   TimeText(1e3 * job.wall_ms())));
    return lines;
  }
  const bool finished = job.state() != v1::Job::QUEUED && job.state() != v1::Job::RUNNING;
  lines.push_back(EnumText(job.state()) + (finished ? "; no pin was changed" : ""));
  const Candidate& leader = job.has_best() ? job.best() : job.progress().leader();
  if (!leader.local().empty()) {
    lines.push_back(
        fmt::format("best so far: {}, {}", LabelOf(leader), TimeText(leader.time_us())));
  }
  lines.push_back(where);
  return lines;
}

std::vector<const Candidate*> Ranked(const v1::Job& job) {
  std::vector<const Candidate*> ranked;
  for (const Candidate& candidate : job.candidates()) ranked.push_back(&candidate);
  std::ranges::sort(ranked, {}, [](const Candidate* candidate) {
    const int status = candidate->status();
    return std::tuple(status == Candidate::PENDING, status, candidate->time_us(), candidate);
  });
  return ranked;
}

Table CandidateTable(const v1::Job& job, bool all) {
  Table table({"CANDIDATE", ">TIME", ">VS BEST", ">SAMPLES", "STATUS", ""});
  const std::string baseline = job.has_baseline() ? LabelOf(job.baseline()) : "";
  int fastest = 0;
  int faulty = 0;
  for (const Candidate* candidate : Ranked(job)) {
    const std::string label = LabelOf(*candidate);
    const Candidate::Status status = candidate->status();
    const bool notable =
        (IsRight(*candidate) && ++fastest <= kFastestShown) || label == baseline ||
        ((status == Candidate::WRONG || status == Candidate::FAILED) && ++faulty <= kFaultyShown);
    if (!all && !notable) continue;
    const std::string about = status == Candidate::SCREENED ? "~" : "";
    const double time = ShownTime(*candidate);
    const double best = job.best().time_us();
    table.Add({label, time > 0 ? about + TimeText(time) : "",
               time > 0 && best > 0 ? about + RatioText(time / best) : "",
               all && time > 0 ? fmt::to_string(candidate->samples_us_size()) : "",
               EnumText(status) + (label == baseline ? ", baseline" : ""), candidate->reason()});
  }
  return table;
}

std::string Tally(const v1::Job& job) {
  std::map<std::pair<int, std::string>, int> counts;
  for (const Candidate& candidate : job.candidates()) {
    const Candidate::Status status = candidate.status();
    if (IsRight(candidate)) {
      ++counts[{0, "checked and timed"}];
    } else if (status == Candidate::SCREENED) {
      ++counts[{1, "dropped on a slice of the range, unchecked"}];
    } else if (status == Candidate::SKIPPED || status == Candidate::PENDING) {
      ++counts[{2, "not run"}];
    } else {
      ++counts[{status, EnumText(status)}];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, kind.second));
  return Counted(job.candidates_size(), "candidate") + ": " + absl::StrJoin(parts, "; ");
}

}  // namespace

std::string TitleOf(const v1::Job& job) {
  const std::string sizes = SizesText(job.spec().sizes());
  return Printable(sizes.empty() ? job.name() : fmt::format("{} ({})", job.name(), sizes));
}

std::string JobReport(const v1::Job& job, bool all, const std::string& picture) {
  std::string report = TitleOf(job);
  const char* lead = ": ";
  for (const std::string& line : Headline(job)) {
    report += std::exchange(lead, "  ") + Printable(line) + "\n";
  }
  if (!picture.empty()) report += "\n" + picture;
  if (!job.candidates().empty()) {
    const Table table = CandidateTable(job, all);
    report += fmt::format("\n{}\n  {}\n", table.Render("  "), Tally(job));
    if (std::cmp_less(table.size(), job.candidates_size())) {
      report += fmt::format("  `wgtune show {} --all` lists them all\n", job.id());
    }
  }
  for (const std::string& note : job.notes()) report += "  note: " + Printable(note) + "\n";
  return report;
}

}  // namespace wgtune::cli
