#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/tuning/roster.h"

namespace wgtune::tuning {

// Decides which candidates of a space are tried, and when.
class Feed {
 public:
  virtual ~Feed() = default;

  // Enters or records more candidates, as far as the roster's results so far allow. `best_us` is
  // the leader's time, if there is one. Returns whether a later call could add any.
  virtual bool Advance(Roster& roster, std::optional<double> best_us) = 0;

  // The search is over: records the candidates that it meant to try and did not.
  virtual void Abandon(Roster& roster, const std::string& reason) = 0;

  // How many candidates it means to try.
  virtual uint32_t total() const = 0;
};

// Tries every listed candidate, the likeliest first. Unless `exhaustive`, it skips workgroups much
// smaller than a subgroup once slightly larger ones have proved slow.
std::unique_ptr<Feed> MakeSweep(std::vector<v1::Candidate> candidates, const v1::Limits& limits,
                                const std::vector<v1::Candidate>& hints, bool exhaustive);

// Tries the `evaluations` candidates that a model of the results so far proposes. `space` must
// outlive it.
std::unique_ptr<Feed> MakeGuidedSearch(const plan::Space& space, uint32_t evaluations);

}  // namespace wgtune::tuning
