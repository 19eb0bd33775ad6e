#pragma once

#include <string>

#include "wgtune/v1/job.pb.h"

namespace wgtune::cli {

// "blur (n=1024)".
std::string TitleOf(const v1::Job& job);

// The winner, its gain and how sure that is; then the candidates, a few or `all`; then the notes.
std::string JobReport(const v1::Job& job, bool all);

}  // namespace wgtune::cli
