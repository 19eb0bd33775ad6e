#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "storage/connection.h"

// Modules and inputs, named by their SHA-256 and kept in parts. An upload is spare, and may be
// evicted, unless an unfinished job or the job of a pin names it.
namespace wgtune::storage {

inline constexpr size_t kUploadPartBytes = 1 << 20;

// An upload may take many transactions, and cannot be found until it is finished. Finishing one
// whose content is already there drops it.
int64_t BeginUpload(Connection& db);
void AddUploadPart(Connection& db, int64_t upload, uint64_t start, std::string_view data);
void FinishUpload(Connection& db, int64_t upload, const std::string& sha256, uint64_t bytes);
void DropUpload(Connection& db, int64_t upload);
void DropUnfinishedUploads(Connection& db);

// All of the above at once. Returns the SHA-256.
std::string PutUpload(Connection& db, std::string_view content);

// Marks an upload as just used. False if there is none.
bool TouchUpload(Connection& db, const std::string& sha256);

absl::Status NoSuchUpload(const std::string& sha256);

// These are NotFound for an unknown upload.
absl::StatusOr<uint64_t> UploadSize(Connection& db, const std::string& sha256);
// The part that starts at `start`: 0, or the end of the part before.
absl::StatusOr<std::string> ReadUploadPart(Connection& db, const std::string& sha256,
                                           uint64_t start);
absl::StatusOr<std::string> ReadUpload(Connection& db, const std::string& sha256);

// Drops the spare upload that was used longest ago, if that was at least `grace_s` seconds ago.
bool EvictUpload(Connection& db, int64_t grace_s);

}  // namespace wgtune::storage
