#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::cli {

// Values that the job file and the command line spell alike. Errors do not name the key.

// "true", "false", or the names of axes.
absl::Status SetGuarded(const std::vector<std::string>& words, v1::JobSpec& spec);
// One duration with its unit.
absl::Status SetBudget(const std::vector<std::string>& words, v1::JobSpec& spec);

}  // namespace wgtune::cli
