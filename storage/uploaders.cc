#include "storage/uploaders.h"

#include "storage/kernels.h"

namespace wgtune::storage {

void AddUploader(Connection& db, const std::string& sha256, uint32_t uid) {
  db.Execute("INSERT OR IGNORE INTO uploaders VALUES (?, ?)", sha256, uid);
}

bool IsUploader(Connection& db, const std::string& sha256, uint32_t uid) {
  return db.One<int>("SELECT 1 FROM uploaders WHERE sha256 = ? AND uid = ?", sha256, uid)
      .has_value();
}

void GiveUpUpload(Connection& db, uint32_t job_id, const std::string& sha256, uint32_t uid) {
  if (IsModule(db, sha256)) return;
  db.Execute(
      "DELETE FROM job_uploads WHERE job = ?1 AND sha256 = ?2 AND EXISTS "
      "(SELECT 1 FROM jobs WHERE id = ?1 AND state != 0 AND owner = ?3)",
      job_id, sha256, uid);
}

void DropOwnUpload(Connection& db, const std::string& sha256, uint32_t uid) {
  if (IsModule(db, sha256) || !IsUploader(db, sha256, uid)) return;
  db.Execute(
      "DELETE FROM uploads WHERE sha256 = ?1 AND holds = 0 AND NOT EXISTS "
      "(SELECT 1 FROM uploaders WHERE sha256 = ?1 AND uid != ?2)",
      sha256, uid);
}

}  // namespace wgtune::storage
