#pragma once

#include <cstdint>
#include <functional>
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
};

}  // namespace wgtune::search
