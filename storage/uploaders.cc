#include "storage/uploaders.h"

namespace wgtune::storage {

void AddUploader(Connection& db, const std::string& sha256, uint32_t uid) {
  db.Execute("INSERT OR IGNORE INTO uploaders VALUES (?, ?)", sha256, uid);
}

bool IsUploader(Connection& db, const std::string& sha256, uint32_t uid) {
  return db.One<int>("SELECT 1 FROM uploaders WHERE sha256 = ? AND uid = ?", sha256, uid)
      .has_value();
}

}  // namespace wgtune::storage
