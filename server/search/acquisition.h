#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <span>
#include <vector>

#include "server/search/covariance.h"
#include "server/search/features.h"
#include "server/search/history.h"
#include "server/search/posterior.h"
#include "server/search/sampler.h"

namespace wgtune::search {

// Chooses the next trials under one fitted covariance, following a history as it grows. Its cost
// grows too, so it serves for a few dozen trials and is then replaced.
class Acquisition {
 public:
  // Refits `covariance` to the history, which must have an answer. `spread` are the first
  // candidates. `features`, `history` and `sampler` must outlive the acquisition.
  Acquisition(const Features& features, const History& history, Sampler& sampler,
              Covariance& covariance, std::span<const Point> spread);

  // Must be called when the history has a new answer.
  void Invalidate() { scored_ = false; }

  // The untried candidate with the greatest expected improvement; nullopt if none is left.
  std::optional<Point> Choose();

 private:
  void CatchUp();
  void Offer(std::span<const Point> points);
  // Offers the neighbors of a point, once.
  void Expand(const Point& center);

  const Features& features_;
  const History& history_;
  Sampler& sampler_;
  std::vector<size_t> modeled_;  // The posterior's trials, by their numbers in the history.
  Posterior posterior_;
  size_t next_trial_;
  bool scored_ = false;
  std::vector<Point> candidates_;  // In the posterior's order.
  absl::flat_hash_set<Point> offered_;
  absl::flat_hash_set<Point> expanded_;
};

}  // namespace wgtune::search
