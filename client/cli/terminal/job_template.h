#pragma once

#include <string>

#include "client/cli/job/job_file.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::cli {

// A commented job file for a kernel, with guesses for what reflection cannot know. `job` gives the
// kernel's path and how it was compiled.
std::string JobTemplate(const JobFile& job, const v1::Kernel& kernel);

}  // namespace wgtune::cli
