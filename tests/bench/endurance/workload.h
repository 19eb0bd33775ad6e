#pragma once

#include <absl/functional/function_ref.h>

#include "tests/e2e/harness/client.h"

namespace wgtune::bench {

// Jobs on a kernel that sets dst[i] to 2 * i.
class Workload {
 public:
  // Uploads the kernel.
  explicit Workload(const e2e::Client& client);

  // Two candidates over `items`, measured afresh.
  v1::SubmitRequest ShortJob(uint32_t items) const;
  // Searches for a minute, or for as long as thousands of candidates take.
  v1::SubmitRequest LongJob() const;
  v1::LookUpRequest LookUpOf(uint32_t items) const;

 private:
  std::string module_sha256_;
};

v1::JobRequest AboutJob(uint32_t id);

// Watches a job to its end, and shows `seen` each state on the way.
absl::StatusOr<v1::Job> WatchJob(const e2e::Client& client, uint32_t id,
                                 absl::FunctionRef<void(const v1::Job&)> seen);

}  // namespace wgtune::bench
