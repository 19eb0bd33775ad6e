#include "storage/uploads.h"

#include "kernel/digest/sha256.h"
#include "kernel/status/errors.h"

namespace wgtune::storage {

absl::Status NoSuchUpload(const std::string& sha256) {
  return Error(
      absl::StatusCode::kNotFound,
      "the daemon has no upload {}: it was never sent, or has been deleted; upload it first",
      sha256);
}

int64_t BeginUpload(Connection& db) {
  return *db.One<int64_t>("INSERT INTO uploads DEFAULT VALUES RETURNING id");
}

void AddUploadPart(Connection& db, int64_t upload, uint64_t start, std::string_view data) {
  db.Execute("INSERT INTO upload_parts VALUES (?, ?, ?)", upload, start, Bytes{data});
}

void FinishUpload(Connection& db, int64_t upload, const std::string& sha256, uint64_t bytes) {
  if (TouchUpload(db, sha256)) return DropUpload(db, upload);
  db.Execute("UPDATE uploads SET sha256 = ?, bytes = ?, used = unixepoch() WHERE id = ?", sha256,
             bytes, upload);
}

void DropUpload(Connection& db, int64_t upload) {
  db.Execute("DELETE FROM uploads WHERE id = ?", upload);
}

void DropUnfinishedUploads(Connection& db) {
  db.Execute("DELETE FROM uploads WHERE sha256 IS NULL");
}

std::string PutUpload(Connection& db, std::string_view content) {
  std::string sha256 = Sha256(content);
  if (TouchUpload(db, sha256)) return sha256;
  const int64_t upload = BeginUpload(db);
  for (size_t start = 0; start < content.size(); start += kUploadPartBytes) {
    AddUploadPart(db, upload, start, content.substr(start, kUploadPartBytes));
  }
  FinishUpload(db, upload, sha256, content.size());
  return sha256;
}

bool TouchUpload(Connection& db, const std::string& sha256) {
  return db.Execute("UPDATE uploads SET used = unixepoch() WHERE sha256 = ?", sha256) > 0;
}

absl::StatusOr<uint64_t> UploadSize(Connection& db, const std::string& sha256) {
  const auto bytes = db.One<uint64_t>("SELECT bytes FROM uploads WHERE sha256 = ?", sha256);
  if (!bytes) return NoSuchUpload(sha256);
  return *bytes;
}

absl::StatusOr<std::string> ReadUploadPart(Connection& db, const std::string& sha256,
                                           uint64_t start) {
  auto data = db.One<std::string>(
      "SELECT data FROM uploads JOIN upload_parts ON upload = id WHERE sha256 = ? AND start = ?",
      sha256, start);
  if (!data) return NoSuchUpload(sha256);
  return *std::move(data);
}

absl::StatusOr<std::string> ReadUpload(Connection& db, const std::string& sha256) {
  ASSIGN_OR_RETURN(const uint64_t bytes, UploadSize(db, sha256));
  std::string content;
  while (content.size() < bytes) {
    ASSIGN_OR_RETURN(const std::string part, ReadUploadPart(db, sha256, content.size()));
    content += part;
  }
  return content;
}

bool EvictUpload(Connection& db, int64_t grace_s) {
  return db.Execute(
             "DELETE FROM uploads WHERE id = (SELECT id FROM uploads "
             "WHERE holds = 0 AND sha256 IS NOT NULL AND used <= unixepoch() - ? "
             "ORDER BY used LIMIT 1)",
             grace_s) > 0;
}

}  // namespace wgtune::storage
