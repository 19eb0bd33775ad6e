#include "server/tuning/heats.h"

#include <algorithm>
#include <cmath>

#include "kernel/status/errors.h"

namespace wgtune::tuning {
namespace {

using Stage = Entry::Stage;

constexpr size_t kFinalists = 3;
// A candidate that can be no more than this much faster than the leader is not worth more time.
constexpr double kIndifference = 0.005;
// How many standard errors a loser must be behind.
constexpr double kSureness = 2.5;
// A lone sample is of a first run, which also pays for cold caches and page tables.
constexpr double kFirstRunShare = 0.02;
constexpr double kFirstRunUs = 25;
// The GPU time to aim for in one call, so that pruning, progress and cancelling keep up.
constexpr double kBatchUs = 5000;
// A leader this short is timed in every batch, so that a change of clocks misleads nobody. A longer
// one averages such changes out by itself.
constexpr double kLongestAnchorUs = 2000;

uint32_t CountWithin(double total_us, double each_us, uint32_t least, uint32_t most) {
  return static_cast<uint32_t>(std::clamp<double>(total_us / each_us, least, most));
}

void SortByTime(Entries& entries) {
  std::ranges::sort(entries, {}, [](const Entry* entry) {
    return std::pair(entry->candidate.time_us(), entry->id);
  });
}

}  // namespace

Heats::Heats(const plan::Plan& plan, Roster& roster, Feed& feed, Observer& observer)
    : plan_(plan), roster_(roster), feed_(feed), observer_(observer) {
  UpdateNoise();
}

Entry* Heats::Leader() const {
  Entry* leader = nullptr;
  for (Entry* entry : roster_.At(Stage::kContending)) {
    if (entry->samples().size() < 2) continue;
    if (leader == nullptr || HighMedian(entry->samples()) < HighMedian(leader->samples())) {
      leader = entry;
    }
  }
  return leader;
}

Entries Heats::Finalists() const {
  Entries finalists = roster_.At(Stage::kContending);
  SortByTime(finalists);
  finalists.resize(std::min(finalists.size(), kFinalists));
  return finalists;
}

double Heats::TypicalUs() const {
  const Entry* leader = Leader();
  return LowMedian((leader != nullptr ? *leader : roster_.baseline()).samples());
}

void Heats::UpdateNoise() {
  NoiseEstimate estimate;
  for (const Entry& entry : roster_.all()) {
    // Without its first run, which is allowed for apart.
    if (entry.right() && entry.samples().size() > 1) estimate.Add(entry.samples().subspan(1));
  }
  longest_stall_us_ = estimate.longest_stall();
  const Samples reference = roster_.baseline().samples();
  noise_ =
      estimate.Or(std::clamp<double>(std::abs(reference.front() / reference[1] - 1), 0.003, 0.2));
}

double Heats::Pace(size_t newcomers) {
  constexpr double kLongestCallUs = 100'000;
  const auto count = static_cast<double>(newcomers);
  newcomers_ = CountWithin(kLongestCallUs, roster_.last_call().cost_us / count, 1, 64);
  return (roster_.last_call().cost_us - roster_.last_call().timed_us) / count;
}

double Heats::DoubtUs(double overhead_us) const {
  // Where first runs are dear, as on a CPU device, a second sample is cheap insurance.
  return std::max({kFirstRunUs, longest_stall_us_, overhead_us / 4});
}

bool Heats::CannotWin(const Entry& entry, const Entry& leader, double bar_us) const {
  const auto count = static_cast<double>(entry.samples().size());
  // The standard error of a median is a quarter above that of a mean.
  const double error =
      1.25 * noise_ * std::sqrt(1 / count + 1.0 / static_cast<double>(leader.samples().size()));
  double hope_us = LowMedian(entry.samples()) / (1 + kSureness * error);
  if (count == 1) hope_us = hope_us * (1 - kFirstRunShare) - DoubtUs(first_run_overhead_us_);
  return hope_us > bar_us * (1 - kIndifference);
}

absl::Status Heats::TimeAndPrune(Entries entries, uint32_t rounds) {
  Entry* anchor = Leader();
  const bool anchored = anchor != nullptr && TypicalUs() < kLongestAnchorUs;
  if (anchored && std::ranges::count(entries, anchor) == 0) entries.push_back(anchor);
  const auto newcomers = std::ranges::count(entries, Stage::kCompiled, &Entry::stage);
  RETURN_IF_ERROR(roster_.Time(entries, rounds));
  if (newcomers != 0) first_run_overhead_us_ = Pace(newcomers);
  const double each_us = roster_.last_call().cost_us / static_cast<double>(entries.size() * rounds);
  cheapest_sample_us_ = cheapest_sample_us_ == 0 ? each_us : std::min(cheapest_sample_us_, each_us);
  UpdateNoise();
  const Entry* leader = Leader();
  if (leader == nullptr || plan_.spec().exhaustive()) return absl::OkStatus();

  double bar_us = HighMedian(leader->samples());
  if (anchored && std::ranges::count(entries, leader) != 0) {
    bar_us = std::max(bar_us, LowMedian(leader->samples().last(rounds)));
  }
  // Only times from the same moment are compared, where that can be afforded.
  for (Entry* entry : anchored ? entries : roster_.At(Stage::kContending)) {
    if (entry != leader && entry->right() && CannotWin(*entry, *leader, bar_us)) {
      roster_.Settle(*entry);
    }
  }
  return absl::OkStatus();
}

absl::Status Heats::FirstRuns(const Entries& compiled) {
  const auto likely_us = [&](const Entry* entry) {
    const std::optional<Slicer::Forecast> forecast = slicer_.ForecastOf(*entry);
    return forecast ? forecast->likely_us : TypicalUs();
  };
  std::vector<std::pair<double, uint32_t>> order;
  for (const Entry* entry : compiled) order.emplace_back(likely_us(entry), entry->id);
  std::ranges::sort(order);

  const Entry* leader = Leader();
  const double hopeless_us =
      leader == nullptr ? INFINITY : HighMedian(leader->samples()) * (1 + 2 * kSureness * noise_);
  Entries batch;
  double batch_us = 0;
  for (const auto& [time_us, id] : order) {
    Entry& entry = roster_.all()[id];
    const std::optional<Slicer::Forecast> forecast =
        slicer_.ForecastOf(entry, DoubtUs(slice_overhead_us_));
    if (forecast && forecast->least_us > hopeless_us) {
      entry.candidate.set_time_us(time_us);
      roster_.Settle(entry, v1::Candidate::SCREENED,
                     "too slow in a trial run to be checked and measured");
    } else if (batch_us < kBatchUs && batch.size() < newcomers_) {
      batch.push_back(&entry);
      batch_us += time_us;
    }
  }
  if (batch.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(TimeAndPrune(batch, 1));
  for (const Entry* entry : batch) slicer_.Learn(*entry);

  // One sample knocks nobody out. A second makes the apparent best a leader that can.
  const Entries front = Finalists();
  leader = Leader();
  if (front.empty() || front.front()->samples().size() > 1 ||
      (leader != nullptr && front.front()->candidate.time_us() > 0.98 * TypicalUs())) {
    return absl::OkStatus();
  }
  return TimeAndPrune({front.front()}, 1);
}

absl::StatusOr<bool> Heats::Refine(bool idle) {
  Entries open = roster_.At(Stage::kContending);
  if (open.size() <= kFinalists) return false;
  const double typical_us = std::max(TypicalUs(), cheapest_sample_us_);
  if (idle && typical_us > kLongestAnchorUs) return false;
  const size_t enough = CountWithin(1500, typical_us, 7, 41);
  std::erase_if(open, [&](const Entry* entry) { return entry->samples().size() >= enough; });
  if (open.empty()) return false;
  // A call of the bench costs as much as a few short dispatches.
  const double round_us = typical_us * static_cast<double>(open.size());
  RETURN_IF_ERROR(TimeAndPrune(open, CountWithin(1000, round_us, 1, 8)));
  return true;
}

absl::StatusOr<bool> Heats::TimeAllAlike(bool more_to_come) {
  constexpr size_t kMostAlive = 400;
  constexpr size_t kFewestAlike = 5;
  constexpr size_t kMostAlike = 51;
  constexpr double kAlikeUs = 2e6;
  Entries contenders = roster_.At(Stage::kContending);
  if (contenders.empty() || (more_to_come && contenders.size() < kMostAlive)) return false;
  const size_t fewest =
      std::ranges::min(contenders, {}, [](const Entry* entry) { return entry->samples().size(); })
          ->samples()
          .size();
  if (fewest < kFewestAlike || (fewest < kMostAlike && alike_us_ < kAlikeUs)) {
    RETURN_IF_ERROR(roster_.Time(contenders, 1));
    alike_us_ += roster_.last_call().cost_us;
    return true;
  }
  alike_us_ = 0;
  SortByTime(contenders);
  for (size_t i = kFinalists; i < contenders.size(); ++i) roster_.Settle(*contenders[i]);
  return false;
}

absl::StatusOr<bool> Heats::Step(bool more_to_come) {
  Entries probed;
  Entries unprobed;
  for (Entry* entry : roster_.At(Stage::kCompiled)) {
    (slicer_.Probed(*entry) ? probed : unprobed).push_back(entry);
  }
  // Where full runs are dear, they wait for every forecast, so that the best go first.
  const bool patient = slicer_.slicing() && TypicalUs() > kBatchUs;
  if (!unprobed.empty()) {
    unprobed.resize(std::min(unprobed.size(), newcomers_));
    RETURN_IF_ERROR(slicer_.Probe(unprobed, roster_));
    slice_overhead_us_ = Pace(unprobed.size());
    if (patient) return true;
    probed.insert(probed.end(), unprobed.begin(), unprobed.end());
  }
  if (patient && !roster_.At(Stage::kCompiling).empty()) return false;
  if (!probed.empty()) {
    RETURN_IF_ERROR(FirstRuns(probed));
    return true;
  }
  return plan_.spec().exhaustive() ? TimeAllAlike(more_to_come) : Refine(more_to_come);
}

absl::StatusOr<bool> Heats::Run(Deadline deadline) {
  if (!plan_.spec().exhaustive()) RETURN_IF_ERROR(slicer_.Calibrate(plan_, roster_));
  bool busy = true;
  while (!observer_.Cancelled()) {
    const Entry* leader = Leader();
    const bool feeding =
        feed_.Advance(roster_, leader != nullptr ? std::optional(TypicalUs()) : std::nullopt);
    const auto compiling = [&] { return !roster_.At(Stage::kCompiling).empty(); };
    if (std::chrono::steady_clock::now() >= deadline) {
      return !feeding && !compiling() && roster_.At(Stage::kCompiled).empty();
    }
    if (compiling()) RETURN_IF_ERROR(roster_.Sync(!busy));
    const bool more_to_come = feeding || compiling();
    ASSIGN_OR_RETURN(busy, Step(more_to_come));
    RETURN_IF_ERROR(roster_.Report(v1::Progress::SEARCHING, feed_.total(), Leader()));
    if (!busy && !more_to_come) return true;
  }
  return false;
}

}  // namespace wgtune::tuning
