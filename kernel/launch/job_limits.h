#pragma once

#include <absl/status/status.h>

#include "wgtune/v1/job_spec.pb.h"

// Limits on the form of a job, far above real use. They bound the work of planning it, and
// docs/limits.md states them.
namespace wgtune {

inline constexpr size_t kMaxJobSizes = 256;
inline constexpr uint32_t kMaxCandidates = 20'000;

// InvalidArgument, starting with the key's path, if `count` things are more than `limit`.
absl::Status CheckCount(const std::string& path, uint64_t count, const char* things,
                        uint64_t limit);

// Takes time in proportion to the spec.
absl::Status CheckJobLimits(const v1::JobSpec& spec);

}  // namespace wgtune
