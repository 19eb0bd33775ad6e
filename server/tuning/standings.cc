#include "server/tuning/standings.h"

#include <algorithm>

namespace wgtune::tuning {
namespace {

// The best, then those with a time to compare, then the rest by status.
auto RankOf(const v1::Candidate& candidate) {
  const v1::Candidate::Status status = candidate.status();
  const bool measured = status == v1::Candidate::TIED || status == v1::Candidate::MEASURED;
  return std::tuple(measured ? v1::Candidate::TIED : status, candidate.time_us(),
                    ToDims(candidate.local()));
}

}  // namespace

void WriteStandings(Roster& roster, const RaceResult& race, bool exhaustive, v1::Job& job) {
  constexpr double kTie = 1.01;
  const auto raced = [&](Entry& entry) -> Samples {
    const auto found = race.samples.find(&entry);
    return found == race.samples.end() ? Samples() : found->second;
  };
  const auto ties = [&](Entry& entry) {
    if (!raced(entry).empty()) return !IsReal(GainOf(raced(entry), raced(*race.winner)));
    return entry.samples().size() > 1 &&
           entry.candidate.time_us() <= kTie * race.winner->candidate.time_us();
  };

  for (Entry& entry : roster.all()) {
    v1::Candidate result = entry.candidate;
    if (&entry == race.winner) {
      result.set_status(v1::Candidate::BEST);
    } else if (race.winner != nullptr && entry.right() && ties(entry)) {
      result.set_status(v1::Candidate::TIED);
    }
    // An exhaustive job's times are comparable as they are, having come from the same rounds.
    if (!exhaustive && !raced(entry).empty()) result.set_time_us(Median(raced(entry)));
    if (&entry == race.winner) *job.mutable_best() = result;
    if (&entry == &roster.baseline()) *job.mutable_baseline() = result;
    *job.add_candidates() = std::move(result);
  }
  std::sort(job.mutable_candidates()->pointer_begin(), job.mutable_candidates()->pointer_end(),
            [](const v1::Candidate* a, const v1::Candidate* b) { return RankOf(*a) < RankOf(*b); });

  if (race.winner != nullptr && !raced(*race.winner).empty()) {
    v1::Gain& gain = *job.mutable_gain() = GainOf(raced(roster.baseline()), raced(*race.winner));
    if (race.winner == &roster.baseline()) {
      gain.set_low(1);
      gain.set_high(1);
    }
  }
  v1::Progress& progress = *job.mutable_progress();
  progress.set_phase(v1::Progress::FINISHED);
  progress.set_done(job.candidates_size());
  progress.set_total(job.candidates_size());
}

}  // namespace wgtune::tuning
