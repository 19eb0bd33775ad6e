#pragma once

#include <optional>

#include "kernel/launch/dims.h"
#include "wgtune/v1/explain.pb.h"

namespace wgtune::explain {

// How a legal launch fills wavefronts of `wave_width` lanes. `range` is unset for a kernel that
// decides its own group counts, and `compute_units` is 0 where their number is unknown.
v1::LaunchFigures FiguresOf(const v1::Launch& launch, const std::optional<Dims>& range,
                            uint32_t wave_width, uint32_t compute_units);

}  // namespace wgtune::explain
