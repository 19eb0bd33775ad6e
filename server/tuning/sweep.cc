#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <thread>

#include "server/tuning/feed.h"

namespace wgtune::tuning {
namespace {

// Lower is likelier to be fast, on any GPU: a few whole subgroups, each along one row.
double Prior(const v1::Candidate& candidate, uint32_t subgroup,
             const std::vector<v1::Candidate>& hints) {
  const Dims local = ToDims(candidate.local());
  const auto hinted = [&](const v1::Candidate& hint) { return ToDims(hint.local()) == local; };
  const auto lanes = static_cast<double>(Volume(local));
  const double idle = 1 - lanes / static_cast<double>(CeilDiv(Volume(local), subgroup) * subgroup);
  const double rows_in_subgroup = std::max(1.0, static_cast<double>(subgroup) / local[0]);
  return std::abs(std::log2(lanes / 192)) + 8 * idle + std::log2(rows_in_subgroup) / 2 -
         (std::ranges::any_of(hints, hinted) ? 3 : 0);
}

class Sweep final : public Feed {
 public:
  Sweep(std::vector<v1::Candidate> candidates, const v1::Limits& limits,
        const std::vector<v1::Candidate>& hints, bool exhaustive)
      : total_(candidates.size()) {
    std::multimap<double, v1::Candidate*> ordered;
    const auto subgroup_of = [&](const v1::Candidate& candidate) {
      return std::max(candidate.subgroup() != 0 ? candidate.subgroup() : limits.subgroup_size(),
                      1U);
    };
    for (v1::Candidate& candidate : candidates) {
      ordered.emplace(Prior(candidate, subgroup_of(candidate), hints), &candidate);
    }
    for (const auto& [prior, candidate] : ordered) {
      const uint64_t lanes = std::max<uint64_t>(Volume(ToDims(candidate->local())), 1);
      const int halvings = std::bit_width(subgroup_of(*candidate) / lanes) - 1;
      tiers_[exhaustive ? 0 : std::max(halvings, 0)].push_back(std::move(*candidate));
    }
  }

  bool Advance(Roster& roster, std::optional<double> best_us) override {
    // Enough to keep every core busy, and few enough to bound the live pipelines.
    const size_t most_compiling = 8 * std::max(std::thread::hardware_concurrency(), 2U);
    constexpr size_t kMostInFlight = 256;
    size_t compiling = roster.At(Entry::Stage::kCompiling).size();
    const size_t compiled = roster.At(Entry::Stage::kCompiled).size();
    for (; !tiers_.empty(); tiers_.erase(tiers_.begin())) {
      auto& [halvings, waiting] = *tiers_.begin();
      if (halvings != tier_) {
        // Half a subgroup is always tried. Each smaller tier waits for the one before it.
        if (tier_ >= 1 && compiling + compiled != 0) return true;
        if (tier_ >= 1 && best_us && AllSlowerThan(kSlowTier * *best_us)) {
          Abandon(roster, "far smaller than a subgroup, and larger such sizes were already slow");
          return false;
        }
        tier_ = halvings;
        entered_.clear();
      }
      for (; !waiting.empty(); waiting.pop_front()) {
        if (compiling >= most_compiling || compiling + compiled >= kMostInFlight) return true;
        entered_.push_back(&roster.Enter(waiting.front()));
        compiling += entered_.back()->stage == Entry::Stage::kCompiling;
      }
    }
    return false;
  }

  void Abandon(Roster& roster, const std::string& reason) override {
    for (auto& [halvings, waiting] : std::exchange(tiers_, {})) {
      for (v1::Candidate& candidate : waiting) {
        if (roster.Find(candidate) != nullptr) continue;
        candidate.set_status(v1::Candidate::SKIPPED);
        candidate.set_reason(reason);
        roster.Record(std::move(candidate));
      }
    }
  }

  uint32_t total() const override { return total_; }

 private:
  static constexpr double kSlowTier = 1.25;

  // False if no candidate of the present tier gave a usable time.
  bool AllSlowerThan(double time_us) const {
    bool any = false;
    for (const Entry* entry : entered_) {
      if (!entry->right() && entry->candidate.status() != v1::Candidate::SCREENED) continue;
      if (entry->candidate.time_us() <= time_us) return false;
      any = true;
    }
    return any;
  }

  uint32_t total_;
  // By how many times a subgroup halves before it fits the workgroup.
  std::map<int, std::deque<v1::Candidate>> tiers_;
  int tier_ = 0;
  Entries entered_;
};

}  // namespace

std::unique_ptr<Feed> MakeSweep(std::vector<v1::Candidate> candidates, const v1::Limits& limits,
                                const std::vector<v1::Candidate>& hints, bool exhaustive) {
  return std::make_unique<Sweep>(std::move(candidates), limits, hints, exhaustive);
}

}  // namespace wgtune::tuning
