#pragma once

#include <absl/status/status.h>

#include "wgtune/worker/workload.pb.h"

namespace wgtune::plan {

// InvalidArgument, naming the costliest argument, unless a workload and the copies that checking
// it takes fit in a job's share of a heap of `heap_bytes`.
absl::Status CheckDeviceMemory(const worker::Workload& workload, uint64_t heap_bytes);

}  // namespace wgtune::plan
