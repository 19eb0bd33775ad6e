#pragma once

#include <optional>
#include <vector>

#include "server/search/grid.h"
#include "server/search/history.h"
#include "server/search/sampler.h"

namespace wgtune::search {

// A bounded stock of untried, allowed points from all over a grid. Under tight constraints they
// are costly to find, so they are kept until fresh ones displace them.
class Reserve {
 public:
  // The arguments must outlive the reserve.
  Reserve(const Grid& grid, const History& history, Sampler& sampler);

  // Restocks, at a cost in proportion to `evaluations`, and returns the stock.
  const std::vector<Point>& Refresh(size_t evaluations);

  // An untried point to try when no model can say better; nullopt if a long hunt finds none.
  std::optional<Point> Draw();

 private:
  void Restock(size_t tries);
  void Keep(std::vector<Point> points);

  const Grid& grid_;
  const History& history_;
  Sampler& sampler_;
  std::vector<Point> stock_;  // Oldest first.
  // The size of the history when a hunt last failed: until it grows, another is not worth it.
  std::optional<size_t> exhausted_at_;
};

}  // namespace wgtune::search
