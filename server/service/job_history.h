#pragma once

#include "server/service/job_queue.h"
#include "server/tuning/tune.h"

namespace wgtune::service {

// What the store knows that bears on a job.
tuning::History HistoryOf(storage::Connection& db, const storage::JobRecord& record,
                          const PreparedJob& prepared);

}  // namespace wgtune::service
