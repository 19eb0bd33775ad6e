#include "server/service/dispatch_log.h"

namespace wgtune::service {
namespace {

constexpr size_t kTimingsInBatch = 256;

}  // namespace

void DispatchLog::Record(storage::DispatchTiming timing) {
  const std::lock_guard lock(mutex_);
  pending_.push_back(timing);
  if (pending_.size() == kTimingsInBatch) tasks_.Post([this] { return Flush(); });
}

absl::Status DispatchLog::Flush() {
  const std::lock_guard in_order(flushing_);
  std::vector<storage::DispatchTiming> batch;
  {
    const std::lock_guard lock(mutex_);
    batch.swap(pending_);
  }
  if (batch.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(store_.Write(storage::AddDispatches, batch));
  janitor_.Wake();
  return absl::OkStatus();
}

}  // namespace wgtune::service
