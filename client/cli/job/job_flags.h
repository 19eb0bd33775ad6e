#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "client/cli/job/job_file.h"
#include "kernel/launch/dims.h"

namespace wgtune::cli {

// The keys of a job that the command line can give, as typed. Empty means not given.
struct JobFlags {
  std::string name;
  std::string entry;
  std::string global;
  std::string groups;
  std::string guarded;
  std::string baseline;
  std::string budget;
  uint32_t evaluations = 0;
  bool exhaustive = false;
  std::vector<std::string> include;
  // Each is NAME=VALUE.
  std::vector<std::string> sizes;
  std::vector<std::string> defines;
  std::vector<std::string> push;
  std::vector<std::string> constants;

  bool operator==(const JobFlags&) const = default;
};

// Reads a job file or a kernel, and lets the flags replace its keys.
absl::StatusOr<JobFile> ReadJob(const std::filesystem::path& path, const JobFlags& flags);

// Splits "NAME=VALUE", which was given to `flag`.
absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(const std::string& flag,
                                                                    const std::string& text);

// Splits "16x8", or a list such as "n, min(m, 4)" at its outer commas.
std::vector<std::string> SplitList(const std::string& text);

// "16x8" or "16,8" as a workgroup size; nullopt unless it is one to three numbers.
std::optional<Dims> ParseLocalSize(const std::string& text);

}  // namespace wgtune::cli
