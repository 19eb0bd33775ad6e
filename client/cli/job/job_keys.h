#pragma once

#include "client/cli/job/job_file.h"
#include "client/cli/job/toml_value.h"

namespace wgtune::cli {

// Fills `job`, whose path is set, from the keys of its file. Errors start with a key's path.
absl::Status ReadJobKeys(const TomlValue& root, JobFile& job);

}  // namespace wgtune::cli
