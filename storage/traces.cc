#include "storage/traces.h"

#include "kernel/status/errors.h"
#include "storage/jobs.h"

namespace wgtune::storage {

void PutTrace(Connection& db, uint32_t job_id, const v1::Trace& trace) {
  db.Execute("INSERT OR REPLACE INTO traces VALUES (?, ?)", job_id, trace);
}

absl::StatusOr<v1::Trace> GetTrace(Connection& db, uint32_t job_id) {
  RETURN_IF_ERROR(GetJobRecord(db, job_id).status());
  return db.One<v1::Trace>("SELECT trace FROM traces WHERE job = ?", job_id).value_or(v1::Trace());
}

}  // namespace wgtune::storage
