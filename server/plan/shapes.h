#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "server/plan/coverage.h"

namespace wgtune::plan {

// The workgroup sizes of a space.
struct Shapes {
  // Each axis's values, distinct and ascending; never empty.
  std::array<std::vector<int64_t>, 3> values;
  // The combinations of them that are in the space, ascending; nullopt for all.
  std::optional<std::vector<Dims>> only;
  // The job names every one, so it is told of those that are illegal.
  bool listed = false;
};

// What the job lists, and for the rest every legal size worth trying: the powers of two, the
// baseline's, and the other divisors and multiples that leave the fewest lanes idle. Adds a note if
// the range or the module leaves little to try.
Shapes ChooseShapes(const Parameters& parameters, const Coverage& coverage,
                    const v1::Kernel& kernel, const v1::Limits& limits,
                    std::vector<std::string>& notes);

}  // namespace wgtune::plan
