#pragma once

#include <string>

#include "wgtune/v1/job.pb.h"

namespace wgtune::cli {

// "blur (n=1024)".
std::string TitleOf(const v1::Job& job);

// The winner, its gain and how sure that is; `picture`; the candidates, a few or `all`; the notes.
std::string JobReport(const v1::Job& job, bool all, const std::string& picture = "");

}  // namespace wgtune::cli
