#include "storage/usage.h"

namespace wgtune::storage {

Usage GetUsage(Connection& db) {
  Rows row = db.Query(
      "SELECT pins, unfinished_jobs, old_jobs, spare_upload_bytes, blob_bytes, dispatches "
      "FROM usage");
  row.Next();
  return {row.Get<uint64_t>(0), row.Get<uint64_t>(1), row.Get<uint64_t>(2),
          row.Get<uint64_t>(3), row.Get<uint64_t>(4), row.Get<uint64_t>(5)};
}

uint64_t CountFinishedJobs(Connection& db, int state) {
  return db.One<uint64_t>("SELECT count FROM finished_jobs WHERE state = ?", state).value_or(0);
}

}  // namespace wgtune::storage
