#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "client/cli/job/compile.h"
#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::cli {

// A job as the user wrote it: checked for form, with none of the files that it names read yet.
// What its values mean is for the daemon to check.
struct JobFile {
  // The job file, or the kernel if there is none.
  std::filesystem::path path;
  // All but the module, the sizes and the contents of files.
  v1::JobSpec spec;
  // A define that mentions a size is still an expression here.
  Source source;
  // The values to tune for, as expressions over the other sizes.
  std::map<std::string, std::vector<std::string>> sizes;
  // By the keys of spec.args.
  std::map<std::string, std::filesystem::path> fill_files;
  std::map<std::string, std::filesystem::path> expect_files;
  // The line of each key, by its path, such as "args.src.count".
  std::map<std::string, uint32_t> lines;
};

// Reads a job file, or makes the empty job of a kernel. Errors start with the file and line.
absl::StatusOr<JobFile> ReadJobFile(const std::filesystem::path& path);

// Puts the job's file, and the line of the key, before an error that starts with a key's path.
absl::Status Locate(const JobFile& job, const absl::Status& error);

}  // namespace wgtune::cli
