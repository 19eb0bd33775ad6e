#pragma once

#include "client/cli/daemon/connection.h"
#include "client/cli/job/load_job.h"

namespace wgtune::cli {

// Sends those of the job's module and inputs that the daemon lacks.
absl::Status UploadJob(Connection& daemon, const LoadedJob& job);

// The daemon's reflection of a job's module, which this uploads.
absl::StatusOr<v1::Kernel> InspectJob(Connection& daemon, const LoadedJob& job);

absl::StatusOr<std::string> DownloadModule(Connection& daemon, const std::string& sha256);

}  // namespace wgtune::cli
