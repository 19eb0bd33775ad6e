#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "kernel/digest/sha256.h"
#include "storage/store.h"
#include "wgtune/v1/job_spec.pb.h"

// Moves uploads in and out of the store a part at a time, so that none is ever whole in memory and
// no transaction is long.
namespace wgtune::service {

// Stores one upload. If it is not finished, nothing is left of it.
class UploadWriter {
 public:
  UploadWriter(storage::Store& store, uint32_t uploader) : store_(store), uploader_(uploader) {}
  UploadWriter(const UploadWriter&) = delete;
  UploadWriter& operator=(const UploadWriter&) = delete;
  ~UploadWriter();

  // ResourceExhausted if an upload may not be so large.
  static absl::Status CheckSize(uint64_t bytes);

  absl::Status Add(std::string_view data);
  // Returns the SHA-256 of all that was added.
  absl::StatusOr<std::string> Finish();

 private:
  int64_t WritePending(storage::Connection& db);

  storage::Store& store_;
  const uint32_t uploader_;
  std::optional<int64_t> upload_;
  Sha256Stream digest_;
  uint64_t bytes_ = 0;
  std::string pending_;
};

struct UploadPart {
  uint64_t start = 0;
  std::string data;
  bool last = false;
};

// Calls `take` at least once, until it fails. NotFound for an unknown upload.
absl::Status ForEachPart(storage::Store& store, const std::string& sha256,
                         absl::FunctionRef<absl::Status(UploadPart)> take);

// The module and the inputs that a job names.
std::set<std::string> UploadsOf(const v1::JobSpec& spec);

}  // namespace wgtune::service
