#include "server/tuning/tune.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "kernel/launch/candidate.h"
#include "kernel/launch/job_limits.h"
#include "kernel/status/errors.h"
#include "server/tuning/heats.h"
#include "server/tuning/standings.h"

namespace wgtune::tuning {
namespace {

using Stage = Entry::Stage;

constexpr uint32_t kDefaultBudgetMs = 30'000;
constexpr uint32_t kDefaultEvaluations = 400;
// For a job that names a time and no count.
constexpr uint32_t kMostGuidedEvaluations = 5'000;
// Of stored results, this many of the fastest run again.
constexpr size_t kRecalledContenders = 3;

// One job, from its history to its outcome.
class Tuning {
 public:
  Tuning(const plan::Plan& plan, const History& history, Bench& bench, Observer& observer)
      : plan_(plan),
        spec_(plan.spec()),
        history_(history),
        bench_(bench),
        observer_(observer),
        roster_(plan, bench, observer) {}

  absl::StatusOr<Outcome> Run() {
    const Heats::Deadline deadline = Deadline();
    RETURN_IF_ERROR(SeedPin());
    ASSIGN_OR_RETURN(const std::unique_ptr<Feed> feed, MakeFeed());
    feed->Advance(roster_, std::nullopt);
    RETURN_IF_ERROR(roster_.Sync(false));
    RETURN_IF_ERROR(roster_.MakeReference());

    Heats heats(plan_, roster_, *feed, observer_);
    ASSIGN_OR_RETURN(const bool complete, heats.Run(deadline));
    if (!complete) RETURN_IF_ERROR(StopSearch(*feed));

    const Entrants entrants = {pin_, history_.requested ? Entries() : heats.Finalists()};
    RaceResult race;
    if (!observer_.Cancelled()) {
      ASSIGN_OR_RETURN(race, RunFinalRace(roster_, entrants, observer_));
    }
    if (observer_.Cancelled()) return Finish(v1::Job::CANCELLED, {.winner = heats.Leader()});
    RETURN_IF_ERROR(CheckWinner(race));
    if (race.drifted) {
      outcome_.job.add_notes(
          "the baseline's time kept shifting, as if another program were using the device, so "
          "nothing was pinned; tune again when the device is quiet");
      return Finish(v1::Job::INCONCLUSIVE, race);
    }
    ASSIGN_OR_RETURN(outcome_.blob, bench_.GetBlob(race.winner->id));
    return Finish(v1::Job::DONE, race);
  }

 private:
  Heats::Deadline Deadline() const {
    const auto budget = BudgetOf(spec_);
    if (history_.requested || !budget) return Heats::Deadline::max();
    return std::chrono::steady_clock::now() + *budget - history_.searched;
  }

  // A candidate that has failed is not run again, even as a pin.
  Entry& Seed(const v1::Candidate& choice) {
    for (const v1::Candidate& stored : history_.measured) {
      if (stored.status() == v1::Candidate::FAILED && LabelOf(stored) == LabelOf(choice) &&
          roster_.Find(choice) == nullptr) {
        return roster_.Record(stored);
      }
    }
    return roster_.Enter(choice);
  }

  absl::Status SeedPin() {
    if (history_.requested) {
      RETURN_IF_ERROR(
          Within(LabelOf(*history_.requested), plan_.VariantOf(*history_.requested).status()));
      pin_ = &Seed(*history_.requested);
    } else if (history_.pin && plan_.VariantOf(*history_.pin).ok()) {
      pin_ = &Seed(*history_.pin);
    }
    if (pin_ != nullptr) pin_->seeded = true;
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Feed>> MakeFeed() {
    if (history_.requested) return MakeSweep({}, plan_.limits(), {}, false);
    uint32_t evaluations = spec_.max_evaluations();
    if (evaluations == 0)
      evaluations = spec_.budget_ms() != 0 ? kMostGuidedEvaluations : kDefaultEvaluations;
    std::optional<std::vector<v1::Candidate>> listed = plan_.space().List(
        spec_.exhaustive() ? kMaxCandidates : std::min(evaluations, kDefaultEvaluations));
    if (listed) {
      absl::flat_hash_set<std::string> labels;
      for (const v1::Candidate& candidate : *listed) labels.insert(LabelOf(candidate));
      Recall([&](const v1::Candidate& stored) { return labels.contains(LabelOf(stored)); });
      return MakeSweep(*std::move(listed), plan_.limits(), history_.hints, spec_.exhaustive());
    }
    if (spec_.exhaustive()) {
      return BadInput("space: more than {} candidates are too many to measure exhaustively",
                      kMaxCandidates);
    }
    const search::Grid grid = plan_.space().AsGrid();
    Recall([&](const v1::Candidate& stored) {
      const std::optional<search::Point> point = plan_.space().PointOf(stored);
      return point && grid.allowed(*point);
    });
    outcome_.job.add_notes("the space is larger than the budget, so a model chose what to try");
    return MakeGuidedSearch(plan_.space(), evaluations);
  }

  // Takes over the stored results that are in the space, but for the fastest few.
  void Recall(const std::function<bool(const v1::Candidate&)>& in_space) {
    std::multimap<double, v1::Candidate> timed;
    for (v1::Candidate stored : history_.measured) {
      if (!in_space(stored) || roster_.Find(stored) != nullptr) continue;
      switch (stored.status()) {
        case v1::Candidate::BEST:
        case v1::Candidate::TIED:
        case v1::Candidate::MEASURED:
          if (stored.samples_us_size() < (spec_.exhaustive() ? 5 : 1)) break;
          stored.set_status(v1::Candidate::MEASURED);
          timed.emplace(stored.time_us(), stored);
          break;
        case v1::Candidate::SCREENED:
          if (!spec_.exhaustive()) timed.emplace(stored.time_us(), stored);
          break;
        case v1::Candidate::WRONG:
        case v1::Candidate::FAILED:
          roster_.Record(stored);
          break;
        default:
          break;
      }
    }
    size_t rank = 0;
    for (auto& [time_us, stored] : timed) {
      if (roster_.Find(stored) != nullptr) continue;
      if (rank++ < kRecalledContenders) {
        Entry& entry = roster_.Enter(stored);
        *entry.candidate.mutable_samples_us() = stored.samples_us();
        // It must run even if the budget has been used up.
        entry.seeded = true;
      } else {
        roster_.Record(std::move(stored));
      }
    }
  }

  // Gives up on the candidates that have not run, but for a pin, which must defend its place.
  absl::Status StopSearch(Feed& feed) {
    const bool cancelled = observer_.Cancelled();
    const std::string reason = cancelled ? "the job was cancelled" : "the budget ran out";
    feed.Abandon(roster_, reason);
    for (Entry& entry : roster_.all()) {
      if (entry.candidate.status() == v1::Candidate::PENDING && (cancelled || !entry.seeded)) {
        roster_.Settle(entry, v1::Candidate::SKIPPED, reason);
      }
    }
    if (cancelled) return absl::OkStatus();
    outcome_.job.add_notes("the budget ran out before the search ended; raise `budget` to go on");
    do {
      RETURN_IF_ERROR(roster_.Sync(true));
    } while (!roster_.At(Stage::kCompiling).empty() && !observer_.Cancelled());
    const Entries unchecked = roster_.At(Stage::kCompiled);
    return unchecked.empty() ? absl::OkStatus() : roster_.Time(unchecked, 1);
  }

  absl::Status CheckWinner(const RaceResult& race) {
    const v1::Candidate& baseline = roster_.baseline().candidate;
    if (history_.requested && !pin_->right()) {
      return Error(absl::StatusCode::kFailedPrecondition, "{} was not pinned: {}",
                   LabelOf(pin_->candidate), pin_->candidate.reason());
    }
    if (history_.requested && race.winner != pin_ && !race.drifted) {
      return Error(absl::StatusCode::kFailedPrecondition,
                   "{} was not pinned: it takes {:.2f}x as long as the baseline {}",
                   LabelOf(pin_->candidate),
                   Median(race.samples.at(pin_)) / Median(race.samples.at(&roster_.baseline())),
                   LabelOf(baseline));
    }
    if (race.winner == nullptr) {
      return Error(absl::StatusCode::kFailedPrecondition,
                   "no candidate gives the expected output; with the baseline, {}",
                   baseline.reason());
    }
    if (!roster_.baseline().right()) {
      outcome_.job.add_notes("the baseline does not give the expected output: " +
                             baseline.reason());
    }
    return absl::OkStatus();
  }

  Outcome Finish(v1::Job::State state, const RaceResult& race) {
    outcome_.job.set_state(state);
    WriteStandings(roster_, race, spec_.exhaustive(), outcome_.job);
    return std::move(outcome_);
  }

  const plan::Plan& plan_;
  const v1::JobSpec& spec_;
  const History& history_;
  Bench& bench_;
  Observer& observer_;
  Roster roster_;
  Entry* pin_ = nullptr;
  Outcome outcome_;
};

}  // namespace

std::optional<std::chrono::milliseconds> BudgetOf(const v1::JobSpec& spec) {
  if (spec.budget_ms() == 0 && spec.exhaustive()) return std::nullopt;
  return std::chrono::milliseconds(spec.budget_ms() != 0 ? spec.budget_ms() : kDefaultBudgetMs);
}

absl::StatusOr<Outcome> Tune(const plan::Plan& plan, const History& history, Bench& bench,
                             Observer& observer) {
  return Tuning(plan, history, bench, observer).Run();
}

}  // namespace wgtune::tuning
