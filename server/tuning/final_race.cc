#include "server/tuning/final_race.h"

#include <algorithm>

#include "kernel/status/errors.h"

namespace wgtune::tuning {
namespace {

constexpr int kAttempts = 5;
// The time to aim for, and the bounds on the rounds that it buys.
constexpr double kLegUs = 5000;
constexpr uint32_t kFewestRounds = 5;
constexpr uint32_t kMostRounds = 63;
// A race that is too close to call goes on for as long again, this many times.
constexpr int kExtensions = 3;

class Race {
 public:
  Race(Roster& roster, const Entrants& entrants, Observer& observer)
      : roster_(roster), pin_(entrants.pin), observer_(observer), field_{&roster.baseline()} {
    const auto admit = [&](Entry* entry) {
      if (entry != nullptr && entry->right() && std::ranges::count(field_, entry) == 0) {
        field_.push_back(entry);
      }
    };
    admit(pin_);
    std::ranges::for_each(entrants.challengers, admit);
  }

  absl::StatusOr<RaceResult> Run() {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      result_ = {};
      for (int leg = 0; leg <= kExtensions; ++leg) {
        RETURN_IF_ERROR(RunLeg());
        if (observer_.Cancelled()) return result_;
        if (Decide()) break;
      }
      // With nobody to compare it with, a drift cannot mislead.
      result_.drifted = field_.size() > 1 && Drifted(result_.samples[&roster_.baseline()]);
      if (!result_.drifted) break;
    }
    return result_;
  }

 private:
  // As many rounds as the time for a leg buys.
  absl::Status RunLeg() {
    double spent_us = 0;
    double round_us = 0;
    for (const Entry* entry : field_) round_us += entry->candidate.time_us();
    for (uint32_t done = 0; done < kMostRounds && !observer_.Cancelled();) {
      if (done >= kFewestRounds && spent_us + round_us > kLegUs) break;
      uint32_t rounds = kFewestRounds;
      if (done >= kFewestRounds) {
        rounds = static_cast<uint32_t>(
            std::min<double>((kLegUs - spent_us) / round_us, kMostRounds - done));
      } else if (round_us > 10 * kLegUs) {
        // So that a cancel need not wait for all.
        rounds = 1;
      }
      ASSIGN_OR_RETURN(const double cost_us, RunRounds(rounds));
      spent_us += cost_us;
      round_us = cost_us / rounds;
      done += rounds;
    }
    return roster_.Report(v1::Progress::RACING, 0, nullptr);
  }

  // Returns what they cost.
  absl::StatusOr<double> RunRounds(uint32_t rounds) {
    Entry& baseline = roster_.baseline();
    const bool baseline_was_right = baseline.right();
    RETURN_IF_ERROR(roster_.Time(field_, rounds, /*recheck=*/result_.samples.empty()));
    if (baseline_was_right && !baseline.right()) {
      return BadInput("the baseline disagrees with itself: {}", baseline.candidate.reason());
    }
    // A baseline that misses the job's expected output cannot win, but still gives the gain.
    std::erase_if(field_, [&](Entry* entry) { return !entry->right() && entry != &baseline; });
    for (Entry* entry : field_) {
      const Samples fresh = entry->samples().last(rounds);
      std::vector<float>& all = result_.samples[entry];
      all.insert(all.end(), fresh.begin(), fresh.end());
    }
    return roster_.last_cost_us();
  }

  // Sets the winner. False if more samples could change it.
  bool Decide() {
    bool decided = true;
    const auto beats = [&](Entry* fast, Entry* slow) {
      const v1::Gain gain = GainOf(result_.samples[slow], result_.samples[fast]);
      decided &= !IsUndecided(gain);
      return IsReal(gain);
    };
    Entry* baseline = &roster_.baseline();
    Entry* holder = baseline->right() ? baseline : nullptr;
    if (pin_ != nullptr && pin_->right() && (holder == nullptr || !beats(baseline, pin_))) {
      holder = pin_;
    }
    Entries ranked = field_;
    std::ranges::sort(ranked, {}, [&](Entry* entry) { return Median(result_.samples[entry]); });
    result_.winner = holder;
    for (Entry* entry : ranked) {
      if (entry == holder) break;
      if (entry->right() && (holder == nullptr || beats(entry, holder))) {
        result_.winner = entry;
        break;
      }
      // Nothing that ran slower than the baseline takes the pin.
      if (entry == baseline && baseline->right()) break;
    }
    return decided;
  }

  Roster& roster_;
  Entry* pin_;
  Observer& observer_;
  Entries field_;
  RaceResult result_;
};

}  // namespace

absl::StatusOr<RaceResult> RunFinalRace(Roster& roster, const Entrants& entrants,
                                        Observer& observer) {
  return Race(roster, entrants, observer).Run();
}

}  // namespace wgtune::tuning
