#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace wgtune::search {

// For each parameter, an index into its values.
using Point = std::vector<uint32_t>;

// A space of combinations, which may be far too large to list.
struct Grid {
  // For each parameter, its distinct values in ascending order; never empty.
  std::vector<std::vector<double>> values;
  // Whether a combination is in the space. Takes from 50 ns to a few microseconds.
  std::function<bool(const Point&)> allowed;
  // Optional: every allowed point, from a caller that has them listed and keeps the list alive.
  // It saves hunting for them, which is slow if fewer than one combination in 10^5 is allowed.
  std::span<const Point> listed;
};

}  // namespace wgtune::search
