#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "server/plan/plan.h"
#include "server/service/pin_feed.h"
#include "server/service/worker_process.h"
#include "storage/jobs.h"
#include "storage/store.h"

namespace wgtune::service {

// A request that has been checked against a device.
struct PreparedJob {
  plan::Plan plan;
  worker::Variant baseline;
  v1::Device device;
  storage::JobKeys keys;
  std::set<std::string> uploads;
};

struct TakenJob {
  storage::JobRecord record;
  // Null if it has to be prepared again.
  std::shared_ptr<const PreparedJob> prepared;
};

// Where clients and the one runner meet. The queue itself is the store's unfinished jobs; this
// holds what is known only of the running one. Thread-safe.
class JobQueue {
 public:
  JobQueue(storage::Store& store, PinFeed& feed) : store_(store), feed_(feed) {}

  // Wakes the runner for a job that has just been stored.
  void Announce(uint32_t id, std::shared_ptr<const PreparedJob> prepared);

  absl::StatusOr<v1::Job> Get(uint32_t id);
  // Gives a stored job its state and progress, if it is the running one.
  void Refresh(v1::Job& job);
  // Sends each state of a job that the client keeps up with, and last the finished job, whole.
  absl::Status Watch(uint32_t id, absl::FunctionRef<bool(const v1::Job&)> send,
                     absl::FunctionRef<bool()> gone);
  // Returns once the job has finished. A round that will not end is ended with its worker.
  absl::Status Cancel(uint32_t id);

  // 0 if none is.
  uint32_t running_id();
  // Since when the runner has had nothing that it can do; the infinite future while it has.
  absl::Time idle_since();
  void Stop();

  // For the runner. It calls Take until there is no job, or it cannot go on because of `obstacle`,
  // and then Rest, which returns whether there is reason to try again.
  absl::StatusOr<std::optional<TakenJob>> Take(std::shared_ptr<WorkerProcess> worker);
  bool Rest(absl::Status obstacle);
  void Report(const v1::Progress& progress);
  bool cancelled() const { return cancelled_id_ == taken_id_; }
  bool stopping() const { return stopping_; }
  // Gives the taken job back: finished and durable, or null if it is still to be run.
  void Release(std::shared_ptr<const v1::Job> finished);

 private:
  // What a watcher waits on. `turns` counts the changes other than progress.
  struct Clock {
    uint64_t reports = 0;
    uint64_t turns = 0;
    bool operator==(const Clock&) const = default;
  };

  void Turn();
  // The stored job, without candidates unless it has finished.
  absl::StatusOr<v1::Job> Stored(uint32_t id);

  storage::Store& store_;
  PinFeed& feed_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Clock clock_;
  std::atomic<bool> stopping_ = false;
  bool announced_ = false;
  absl::Time idle_since_ = absl::InfiniteFuture();
  absl::Status obstacle_;
  // The latest job to be announced and to finish, which spare a job on an idle daemon a second
  // planning and a reading back.
  std::pair<uint32_t, std::shared_ptr<const PreparedJob>> handed_over_;
  std::shared_ptr<const v1::Job> finished_;

  std::optional<v1::Job> running_;
  std::shared_ptr<WorkerProcess> worker_;
  std::atomic<uint32_t> taken_id_ = 0;
  std::atomic<uint32_t> cancelled_id_ = 0;
};

}  // namespace wgtune::service
