#pragma once

#include <optional>
#include <string>

#include "storage/connection.h"
#include "wgtune/v1/device.pb.h"
#include "wgtune/v1/launch.pb.h"

// Pipeline cache data, with checksums. Any blob may be evicted, since it can be built again.
namespace wgtune::storage {

// Names a launch's pipelines but for their layout. Launches that differ only in group counts and
// push constants have the same.
std::string PipelinesKey(const v1::Launch& launch, const std::string& entry,
                         const v1::Options& options, const v1::DeviceKey& device);

struct BlobKey {
  std::string pipelines;
  // Empty for the layout that reflection gives.
  std::string layout;
};

std::string LayoutKey(const v1::Layout& layout);

struct StoredBlob {
  std::string data;
  std::string sha256;
  // TouchBlob is due.
  bool long_unused = false;
};

// `layout` is the one that the data was built for; the blob is also found under that.
void PutBlob(Connection& db, const BlobKey& key, const v1::Layout& layout, const std::string& data);
// A blob that fails its checksum is not found, and so is replaced by the next PutBlob.
std::optional<StoredBlob> FindBlob(Connection& db, const BlobKey& key);
// Marks the blobs of these pipelines as just used.
void TouchBlob(Connection& db, const BlobKey& key);
// Drops the blob that was used longest ago, if there is one.
bool EvictBlob(Connection& db);

}  // namespace wgtune::storage
