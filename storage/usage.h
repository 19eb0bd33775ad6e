#pragma once

#include <cstdint>

#include "storage/connection.h"

namespace wgtune::storage {

// How much the store holds, of all that has a limit. Reading it takes constant time.
struct Usage {
  uint64_t pins = 0;
  uint64_t unfinished_jobs = 0;
  // Finished jobs that no pin needs.
  uint64_t old_jobs = 0;
  // Of uploads that no pin and no unfinished job needs.
  uint64_t spare_upload_bytes = 0;
  uint64_t blob_bytes = 0;
  uint64_t dispatches = 0;
};

Usage GetUsage(Connection& db);

// How many jobs have ever ended in this v1::Job::State.
uint64_t CountFinishedJobs(Connection& db, int state);

}  // namespace wgtune::storage
