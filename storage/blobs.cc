#include "storage/blobs.h"

#include "kernel/digest/sha256.h"
#include "storage/fingerprint.h"

namespace wgtune::storage {

std::string PipelinesKey(const v1::Launch& launch, const std::string& entry,
                         const v1::Options& options, const v1::DeviceKey& device) {
  v1::Launch pipelines = launch;
  for (v1::Region& region : *pipelines.mutable_regions()) {
    region.clear_groups();
    region.clear_push();
  }
  return Fingerprint().Add(pipelines).Add(entry).Add(options).Add(device).Finish();
}

std::string LayoutKey(const v1::Layout& layout) { return Fingerprint().Add(layout).Finish(); }

void PutBlob(Connection& db, const BlobKey& key, const v1::Layout& layout,
             const std::string& data) {
  const std::string layout_key = LayoutKey(layout);
  const bool was_reflected =
      db.One<bool>("DELETE FROM blobs WHERE pipelines = ? AND layout = ? RETURNING reflected",
                   key.pipelines, layout_key)
          .value_or(false);
  db.Execute("INSERT INTO blobs VALUES (?, ?, ?, unixepoch(), ?, ?)", key.pipelines, layout_key,
             was_reflected || key.layout.empty(), Sha256(data), Bytes{data});
}

std::optional<StoredBlob> FindBlob(Connection& db, const BlobKey& key) {
  Rows rows = db.Query(
      "SELECT data, sha256, used < unixepoch() - 60 FROM blobs "
      "WHERE pipelines = ?1 AND (layout = ?2 OR (?2 = '' AND reflected))",
      key.pipelines, key.layout);
  while (rows.Next()) {
    StoredBlob blob = {rows.Get<std::string>(0), rows.Get<std::string>(1), rows.Get<bool>(2)};
    if (Sha256(blob.data) == blob.sha256) return blob;
  }
  return std::nullopt;
}

void TouchBlob(Connection& db, const BlobKey& key) {
  db.Execute("UPDATE blobs SET used = unixepoch() WHERE pipelines = ?", key.pipelines);
}

bool EvictBlob(Connection& db) {
  return db.Execute(
             "DELETE FROM blobs WHERE rowid = (SELECT rowid FROM blobs ORDER BY used LIMIT 1)") > 0;
}

}  // namespace wgtune::storage
