#include "server/service/janitor.h"

#include "storage/blobs.h"
#include "storage/jobs.h"
#include "storage/pin_history.h"
#include "storage/uploads.h"
#include "storage/usage.h"

namespace wgtune::service {
namespace {

uint64_t Excess(uint64_t used, uint64_t limit) { return used - std::min(used, limit); }

}  // namespace

Janitor::Janitor(const Settings& settings, storage::Store& store, KernelCatalog& kernels)
    : settings_(settings), store_(store), kernels_(kernels) {
  Wake();
}

void Janitor::Wake() {
  tasks_.Offer("sweep", [this] { return Sweep(); });
}

absl::Status Janitor::Sweep() {
  ASSIGN_OR_RETURN(const bool evicted, EvictSome());
  if (evicted) Wake();
  return store_.Checkpoint();
}

absl::StatusOr<bool> Janitor::EvictSome() {
  ASSIGN_OR_RETURN(const storage::Usage usage, store_.Read(storage::GetUsage));
  bool evicted = false;
  if (const uint64_t excess = Excess(usage.old_jobs, settings_.max_old_jobs)) {
    RETURN_IF_ERROR(store_.Write(storage::EvictJobs, std::min<uint64_t>(excess, 32)));
    evicted = true;
  }
  if (const uint64_t excess = Excess(usage.dispatches, settings_.max_dispatch_timings)) {
    RETURN_IF_ERROR(store_.Write(storage::EvictDispatches, std::min<uint64_t>(excess, 4096)));
    evicted = true;
  }
  if (usage.blob_bytes > settings_.max_blob_bytes) {
    ASSIGN_OR_RETURN(const bool dropped, store_.Write(storage::EvictBlob));
    evicted |= dropped;
  }
  if (usage.spare_upload_bytes > settings_.max_spare_upload_bytes) {
    ASSIGN_OR_RETURN(const bool dropped,
                     store_.Write(storage::EvictUpload, settings_.upload_grace_s));
    if (dropped) kernels_.Forget();
    evicted |= dropped;
  }
  return evicted;
}

}  // namespace wgtune::service
