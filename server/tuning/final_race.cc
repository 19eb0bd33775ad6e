#include "server/tuning/final_race.h"

#include <algorithm>
#include <cmath>

#include "kernel/status/errors.h"

namespace wgtune::tuning {
namespace {

constexpr int kAttempts = 5;
// The time to aim for in one leg of a race, and the bounds on the rounds that it buys.
constexpr double kLegUs = 5000;
constexpr uint32_t kFewestRounds = 5;
constexpr uint32_t kMostRounds = 63;
// Rounds this long are steady and dear, so fewer will do.
constexpr double kLongRoundUs = 20'000;
constexpr uint32_t kFewestLongRounds = 3;

// Another leg is run while some entrant could still be this much faster than the winner.
struct Extension {
  double regret;
  int most_legs;
  double most_us;
};
constexpr Extension kExtensions[] = {{1.02, 4, INFINITY}, {1.05, 20, 1e6}};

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
      spent_us_ = 0;
      int legs = 0;
      do {
        RETURN_IF_ERROR(RunLeg());
        if (observer_.Cancelled()) return result_;
        ChooseWinner();
      } while (NeedsAnotherLeg(++legs));
      // With nobody to compare it with, a drift cannot mislead.
      result_.drifted = field_.size() > 1 && Drifted(result_.samples[&roster_.baseline()]);
      if (!result_.drifted) break;
    }
    return result_;
  }

 private:
  // As many rounds as the time for a leg buys.
  absl::Status RunLeg() {
    const double end_us = spent_us_ + kLegUs;
    double round_us = 0;
    for (const Entry* entry : field_) round_us += entry->candidate.time_us();
    const bool is_long = round_us > kLongRoundUs;
    const uint32_t fewest = !is_long ? kFewestRounds : field_.size() > 1 ? kFewestLongRounds : 1;
    for (uint32_t done = 0; !observer_.Cancelled();) {
      // Long rounds go one to a call, so that a cancel need not wait for all.
      uint32_t rounds = is_long ? 1 : fewest;
      if (done >= fewest) {
        rounds = static_cast<uint32_t>(
            std::clamp<double>((end_us - spent_us_) / round_us, 0, kMostRounds - done));
      }
      if (rounds == 0) break;
      ASSIGN_OR_RETURN(const double cost_us, RunRounds(rounds));
      spent_us_ += cost_us;
      round_us = cost_us / rounds;
      done += rounds;
    }
    return roster_.Report(v1::Progress::RACING, 0, nullptr);
  }

  bool NeedsAnotherLeg(int legs) {
    if (result_.winner == nullptr || field_.size() == 1) return false;
    // Too few samples to show a drift must agree with each other.
    const std::vector<float>& baseline = result_.samples[&roster_.baseline()];
    const auto [least, most] = std::ranges::minmax(baseline);
    if (baseline.size() < kFewestRounds && most > 1.05 * least) return true;

    double regret = 1;
    for (Entry* entry : field_) {
      if (entry == result_.winner || !entry->right()) continue;
      regret =
          std::max(regret, GainOf(result_.samples[result_.winner], result_.samples[entry]).high());
    }
    return std::ranges::any_of(kExtensions, [&](const Extension& extension) {
      return regret > extension.regret && legs < extension.most_legs &&
             spent_us_ < extension.most_us;
    });
  }

  // Returns what they cost.
  absl::StatusOr<double> RunRounds(uint32_t rounds) {
    Entry& baseline = roster_.baseline();
    const bool baseline_was_right = baseline.right();
    RETURN_IF_ERROR(roster_.Time(field_, rounds, /*recheck=*/result_.samples.empty()));
    if (baseline_was_right && !baseline.right()) {
      return Error(absl::StatusCode::kFailedPrecondition, "the baseline disagrees with itself: {}",
                   baseline.candidate.reason());
    }
    // A baseline that misses the job's expected output cannot win, but still gives the gain.
    std::erase_if(field_, [&](Entry* entry) { return !entry->right() && entry != &baseline; });
    for (Entry* entry : field_) {
      const Samples fresh = entry->samples().last(rounds);
      std::vector<float>& all = result_.samples[entry];
      all.insert(all.end(), fresh.begin(), fresh.end());
    }
    return roster_.last_call().cost_us;
  }

  void ChooseWinner() {
    const auto beats = [&](Entry* fast, Entry* slow) {
      return IsReal(GainOf(result_.samples[slow], result_.samples[fast]));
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
  }

  Roster& roster_;
  Entry* pin_;
  Observer& observer_;
  Entries field_;
  // In the present attempt.
  double spent_us_ = 0;
  RaceResult result_;
};

}  // namespace

absl::StatusOr<RaceResult> RunFinalRace(Roster& roster, const Entrants& entrants,
                                        Observer& observer) {
  return Race(roster, entrants, observer).Run();
}

}  // namespace wgtune::tuning
