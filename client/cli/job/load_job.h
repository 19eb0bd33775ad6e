#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "client/cli/job/job_file.h"
#include "client/cli/job/npy.h"

namespace wgtune::cli {

using Sizes = std::map<std::string, int64_t>;

// An array that stays in its file until the daemon asks for it.
struct InputFile {
  std::filesystem::path path;
  ArrayExtent array;
};

// A job that can be submitted once the daemon has its module and inputs.
struct LoadedJob {
  v1::JobSpec spec;
  std::string module;
  // By SHA-256.
  std::map<std::string, InputFile> inputs;
};

// Every combination of the job's sizes; one, empty, if it has none.
absl::StatusOr<std::vector<Sizes>> SizesOf(const JobFile& job);

// Compiles the kernel for one combination of sizes, and hashes it and the job's files.
absl::StatusOr<LoadedJob> LoadJob(const JobFile& job, const Sizes& sizes);

// The same, for a job that must have only one combination.
absl::StatusOr<LoadedJob> LoadOnlyJob(const JobFile& job);

// The part of LoadJob that checks and hashes the job's files. Errors start with a key's path.
absl::Status AddInputs(const JobFile& job, LoadedJob& loaded);

}  // namespace wgtune::cli
