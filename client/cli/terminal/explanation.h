#pragma once

#include <string>

#include "wgtune/v1/explain.pb.h"

namespace wgtune::cli {

// What was measured, what the driver says, what was computed and what follows, for a terminal of
// 80 columns.
std::string ExplanationText(const v1::Explanation& explanation);

}  // namespace wgtune::cli
