#pragma once

#include <string>
#include <vector>

#include "wgtune/v1/explain.pb.h"

namespace wgtune::explain {

// What the figures of one or two complete paths support, the weightiest first. A cause is named
// only where a figure shows it, and a difference in time only where it is beyond the spread.
std::vector<std::string> ConclusionsOf(const v1::Explanation& explanation);

}  // namespace wgtune::explain
