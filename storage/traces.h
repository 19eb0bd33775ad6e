#pragma once

#include <absl/status/statusor.h>

#include "storage/connection.h"
#include "wgtune/v1/trace.pb.h"

// The trace of each finished job, which is evicted with the job.
namespace wgtune::storage {

void PutTrace(Connection& db, uint32_t job_id, const v1::Trace& trace);

// NotFound for an unknown job, and empty for one that has no trace.
absl::StatusOr<v1::Trace> GetTrace(Connection& db, uint32_t job_id);

}  // namespace wgtune::storage
