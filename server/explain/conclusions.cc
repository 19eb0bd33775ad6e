#include "server/explain/conclusions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <cmath>

#include "kernel/launch/candidate.h"

namespace wgtune::explain {
namespace {

using Path = v1::DispatchPath;
using Stage = v1::DispatchStage;
using Sentences = std::vector<std::string>;

// Shares of a dispatch's time, and of its lanes, from which on they are worth a sentence.
constexpr double kOverheadRules = 0.75;
constexpr double kOverheadMatters = 0.25;
constexpr double kIdleMatters = 0.1;
constexpr double kSmallestRatio = 1.02;
// Fewer runs than this have no spread to speak of, so only a gross difference counts.
constexpr uint32_t kRunsWithSpread = 5;
constexpr double kGrossRatio = 2;

// Rounded, but never to all or nothing.
std::string Percent(double share) {
  return fmt::format("{:.0f}%", std::clamp(std::round(100 * share), 1.0, share < 1 ? 99.0 : 100.0));
}

std::string ShareInWords(double share) {
  constexpr std::pair<double, const char*> kFractions[] = {{1 / 4.0, "a quarter"},
                                                           {1 / 3.0, "a third"},
                                                           {1 / 2.0, "half"},
                                                           {2 / 3.0, "two thirds"},
                                                           {3 / 4.0, "three quarters"}};
  for (const auto& [fraction, words] : kFractions) {
    if (std::abs(share - fraction) < 0.005) return words;
  }
  return Percent(share);
}

std::string NameOf(const Path& path) {
  const char* role = path.role() == Path::PIN        ? "the pin "
                     : path.role() == Path::BASELINE ? "the baseline "
                                                     : "";
  return role + LabelOf(path.candidate());
}

const Stage& ExecutionOf(const Path& path) { return path.timeline().stages(Stage::EXECUTE); }

// A sentence on the longest stage of the overhead, if the calibration can tell which that is.
std::string LongestOverhead(const v1::DispatchTimeline& timeline) {
  if (!timeline.has_uncertainty_us()) return "";
  std::vector<std::pair<double, const char*>> stages = {
      {timeline.stages(Stage::RECORD).time_us(), "recording the commands"},
      {timeline.stages(Stage::SUBMIT).time_us(), "the vkQueueSubmit call"},
      {timeline.stages(Stage::WAIT).time_us(), "the wait for the GPU to start"},
      {timeline.stages(Stage::WAKE).time_us(), "the fence waking the host"}};
  std::ranges::sort(stages, std::greater<>(), [](const auto& stage) { return stage.first; });
  if (stages[0].first - stages[1].first <= 2 * timeline.uncertainty_us()) return "";
  return fmt::format(" Its largest part is {}.", stages[0].second);
}

double OverheadShare(const Path& path) {
  return std::min(path.timeline().overhead_us() / path.timeline().total_us(), 1.0);
}

std::string OnOverhead(const Path& path) {
  const double share = OverheadShare(path);
  if (share < kOverheadMatters) {
    return fmt::format("execution is {} of a dispatch of {}, so the kernel decides its time.",
                       Percent(1 - share), NameOf(path));
  }
  return fmt::format(
      "launch overhead is {} of a dispatch of {} that is submitted alone{}.{} Dispatches that "
      "share a submit also share most of that cost.",
      Percent(share), NameOf(path),
      share >= kOverheadRules ? ", so no other size will help much" : "",
      LongestOverhead(path.timeline()));
}

bool IsIdle(const Path& path) { return path.computed().idle_share() >= kIdleMatters; }

bool LeavesUnitsEmpty(const Path& path) {
  return path.computed().has_groups_per_unit() && path.computed().groups_per_unit() < 1;
}

const v1::DriverFigures::Statistic* SpillOf(const Path& path) {
  for (const auto& statistic : path.driver().statistics()) {
    if (statistic.value() > 0 &&
        absl::StrContains(absl::AsciiStrToLower(statistic.name()), "spill")) {
      return &statistic;
    }
  }
  return nullptr;
}

void Compare(const Path& subject, const Path& baseline, Sentences& sentences) {
  const bool subject_wins = ExecutionOf(subject).time_us() < ExecutionOf(baseline).time_us();
  const Path& fast = subject_wins ? subject : baseline;
  const Path& slow = subject_wins ? baseline : subject;
  const double ratio = ExecutionOf(slow).time_us() / ExecutionOf(fast).time_us();
  const double needed = subject.timeline().runs() < kRunsWithSpread ? kGrossRatio : kSmallestRatio;
  if (ratio < needed || ExecutionOf(fast).high_us() >= ExecutionOf(slow).low_us()) {
    sentences.push_back(fmt::format("these runs cannot tell {} and {} apart in execution time.",
                                    NameOf(subject), NameOf(baseline)));
    return;
  }
  const double saved = ExecutionOf(slow).time_us() - ExecutionOf(fast).time_us();
  std::string sentence =
      fmt::format("{} executes {:.2f} times as fast as {}, which saves {} of the whole dispatch.",
                  NameOf(fast), ratio, NameOf(slow), Percent(saved / slow.timeline().total_us()));
  const bool accounted = slow.computed().idle_share() > fast.computed().idle_share() ||
                         LeavesUnitsEmpty(slow) || SpillOf(slow) != nullptr ||
                         slow.launch().regions_size() > fast.launch().regions_size();
  if (!accounted) {
    const double more = static_cast<double>(slow.computed().groups()) /
                        static_cast<double>(fast.computed().groups());
    sentence += " Idle lanes are not the cause.";
    if (more >= 2) {
      sentence += fmt::format(" The slower one starts {:.{}f} times as many groups.", more,
                              more == std::round(more) ? 0 : 1);
    }
    sentence += " Memory access patterns and occupancy are not measured here.";
  }
  sentences.push_back(std::move(sentence));
}

void FindWaste(const Path& path, uint32_t compute_units, Sentences& sentences) {
  const v1::LaunchFigures& figures = path.computed();
  if (IsIdle(path)) {
    const std::string cause =
        figures.surplus_invocations() > figures.empty_lanes()
            ? "its last groups reach past the end of the range"
            : fmt::format("its groups do not fill whole wavefronts of {}", figures.wave_width());
    const bool mixed = figures.surplus_invocations() != 0 && figures.empty_lanes() != 0;
    sentences.push_back(fmt::format("{} of the lanes are idle with {}, {}because {}.",
                                    ShareInWords(figures.idle_share()), NameOf(path),
                                    mixed ? "mostly " : "", cause));
  }
  if (LeavesUnitsEmpty(path)) {
    sentences.push_back(
        fmt::format("{} has fewer groups ({}) than the device has compute units ({}).",
                    NameOf(path), figures.groups(), compute_units));
  }
  if (const auto* spill = SpillOf(path)) {
    sentences.push_back(fmt::format("{} spills registers: the driver reports {} = {}.",
                                    NameOf(path), spill->name(), spill->value()));
  }
  if (path.launch().regions_size() > 1) {
    sentences.push_back(fmt::format(
        "{} does not divide the range, so it takes {} dispatches, each with its own pipeline.",
        NameOf(path), path.launch().regions_size()));
  }
}

}  // namespace

std::vector<std::string> ConclusionsOf(const v1::Explanation& explanation) {
  Sentences sentences;
  for (const Path& path : explanation.paths()) {
    if (path.mismatch().empty()) continue;
    sentences.push_back(fmt::format("{} gives a wrong result, so its time counts for nothing: {}.",
                                    NameOf(path), path.mismatch()));
  }
  const bool all_right = sentences.empty();
  const Path& subject = explanation.paths(0);
  const bool overhead_rules = OverheadShare(subject) >= kOverheadRules;
  if (subject.mismatch().empty() && overhead_rules) sentences.push_back(OnOverhead(subject));
  if (explanation.paths_size() == 1) {
    sentences.push_back(
        fmt::format("{} is also the baseline, so there is nothing to compare.", NameOf(subject)));
  } else if (all_right) {
    Compare(subject, explanation.paths(1), sentences);
  }
  for (const Path& path : explanation.paths()) {
    FindWaste(path, explanation.compute_units(), sentences);
  }
  if (subject.mismatch().empty() && !overhead_rules) sentences.push_back(OnOverhead(subject));
  for (std::string& sentence : sentences) sentence[0] = absl::ascii_toupper(sentence[0]);
  return sentences;
}

}  // namespace wgtune::explain
