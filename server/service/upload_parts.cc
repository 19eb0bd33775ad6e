#include "server/service/upload_parts.h"

#include "storage/uploaders.h"
#include "storage/uploads.h"

namespace wgtune::service {
namespace {

constexpr uint64_t kMaxUploadGiB = 16;

}  // namespace

UploadWriter::~UploadWriter() {
  // What this cannot drop, the next start does.
  if (upload_) store_.Write(storage::DropUpload, *upload_).IgnoreError();
}

int64_t UploadWriter::WritePending(storage::Connection& db) {
  const int64_t upload = upload_ ? *upload_ : storage::BeginUpload(db);
  storage::AddUploadPart(db, upload, bytes_ - pending_.size(), pending_);
  return upload;
}

absl::Status UploadWriter::CheckSize(uint64_t bytes) {
  if (bytes <= kMaxUploadGiB << 30) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted, "an upload may have at most {} GiB",
               kMaxUploadGiB);
}

absl::Status UploadWriter::Add(std::string_view data) {
  RETURN_IF_ERROR(CheckSize(bytes_ + data.size()));
  digest_.Add(data);
  while (!data.empty()) {
    if (pending_.size() == storage::kUploadPartBytes) {
      ASSIGN_OR_RETURN(upload_, store_.Write([&](auto& db) { return WritePending(db); }));
      pending_.clear();
    }
    const std::string_view taken = data.substr(0, storage::kUploadPartBytes - pending_.size());
    pending_ += taken;
    bytes_ += taken.size();
    data.remove_prefix(taken.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> UploadWriter::Finish() {
  std::string sha256 = digest_.Finish();
  RETURN_IF_ERROR(store_.Write([&](storage::Connection& db) {
    storage::FinishUpload(db, WritePending(db), sha256, bytes_);
    storage::AddUploader(db, sha256, uploader_);
  }));
  upload_.reset();
  return sha256;
}

absl::Status ForEachPart(storage::Store& store, const std::string& sha256,
                         absl::FunctionRef<absl::Status(UploadPart)> take) {
  ASSIGN_OR_RETURN(const uint64_t bytes, store.Read(storage::UploadSize, sha256));
  uint64_t start = 0;
  do {
    std::string data;
    if (bytes > 0) {
      ASSIGN_OR_RETURN(data, store.Read(storage::ReadUploadPart, sha256, start));
    }
    const uint64_t end = start + data.size();
    RETURN_IF_ERROR(take({start, std::move(data), end >= bytes}));
    start = end;
  } while (start < bytes);
  return absl::OkStatus();
}

std::set<std::string> UploadsOf(const v1::JobSpec& spec) {
  std::set<std::string> uploads = {spec.module_sha256()};
  for (const auto& [name, arg] : spec.args()) {
    uploads.insert({arg.fill().data().sha256(), arg.expect().sha256()});
  }
  uploads.erase("");
  return uploads;
}

}  // namespace wgtune::service
