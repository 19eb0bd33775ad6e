#pragma once

#include <optional>
#include <string>

#include "kernel/launch/dims.h"

namespace wgtune::spirv {

class Constants;
class Module;

struct SharedOverrun {
  uint32_t variable = 0;
  uint64_t index = 0;
  uint64_t length = 0;
  // The variable, for people.
  std::string array;
};

// Looks for an access past an array in shared memory, by following the first workgroup's outermost
// invocations through `function` with all that their ids and the constants decide. A branch on
// anything else is taken both ways, except that a local id counts as past an unknown bound.
//
// It misses an index that depends on data or on push constants. The work is bounded.
std::optional<SharedOverrun> FindSharedOverrun(const Module& module, uint32_t function,
                                               const Constants& constants, const Dims& local,
                                               uint32_t subgroup);

}  // namespace wgtune::spirv
