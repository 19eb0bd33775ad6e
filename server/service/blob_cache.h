#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "server/service/hit_counter.h"
#include "server/service/janitor.h"
#include "server/service/pin_feed.h"
#include "server/service/pin_finder.h"
#include "server/service/task_queue.h"
#include "server/service/worker_pool.h"
#include "storage/blobs.h"

namespace wgtune::service {

// Pipeline cache data for any launch and layout: from the store, else built by the worker and
// stored. Thread-safe.
class BlobCache {
 public:
  BlobCache(storage::Store& store, Supervisor& supervisor, WorkerPool& workers, PinFeed& feed,
            Janitor& janitor)
      : store_(store), supervisor_(supervisor), workers_(workers), feed_(feed), janitor_(janitor) {}

  // Adds the module and the blob to a look-up's answer. No blob is no error, and has a reason.
  absl::StatusOr<v1::GetPipelineReply> Complete(const v1::GetPipelineRequest& request,
                                                Answer answer);

  // Builds nothing.
  absl::StatusOr<std::optional<storage::StoredBlob>> Find(const storage::BlobKey& key);

  const HitCounter& hits() const { return hits_; }

 private:
  absl::StatusOr<storage::StoredBlob> BlobFor(const v1::GetPipelineRequest& request,
                                              const Answer& answer, const v1::DeviceKey& device);
  // Clients that want the same blob at once share one build.
  absl::StatusOr<storage::StoredBlob> BuildOnce(const storage::BlobKey& key,
                                                worker::BuildBlobRequest build, uint32_t place);

  storage::Store& store_;
  Supervisor& supervisor_;
  WorkerPool& workers_;
  PinFeed& feed_;
  Janitor& janitor_;
  HitCounter hits_;
  std::mutex mutex_;
  std::condition_variable built_;
  std::set<std::string> building_;
  TaskQueue tasks_{"building a blob"};
};

}  // namespace wgtune::service
