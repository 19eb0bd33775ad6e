#pragma once

#include <string>

#include "wgtune/v1/job.pb.h"

namespace wgtune::cli {

// Standard output is a terminal that takes colour, and NO_COLOR does not forbid it.
bool OutputTakesColour();

// The job's landscape in 80 columns, with its legend: a heat map, or bars if one dimension varies.
// Empty if there is nothing to compare. Colour replaces the shading and adds no information.
std::string LandscapePicture(const v1::Job& job, bool colour);

}  // namespace wgtune::cli
