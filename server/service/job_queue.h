#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "server/plan/plan.h"
#include "server/service/pin_feed.h"
#include "server/service/supervisor.h"
#include "storage/jobs.h"
#include "storage/store.h"

namespace wgtune::service {

// A request that has been checked against a device.
struct PreparedJob {
  plan::Plan plan;
  v1::Device device;
  storage::JobKeys keys;
  std::set<std::string> uploads;
};

struct TakenJob {
  storage::JobRecord record;
  // Null if it has to be prepared again.
  std::shared_ptr<const PreparedJob> prepared;
};

// Where clients and each device's runner meet. The queues themselves are the store's unfinished
// jobs; this holds what is known only of the running ones. Thread-safe.
class JobQueue {
 public:
  JobQueue(storage::Store& store, PinFeed& feed) : store_(store), feed_(feed) {}

  // Wakes a device's runner for a job that has just been stored.
  void Announce(uint32_t device, uint32_t id, std::shared_ptr<const PreparedJob> prepared);

  absl::StatusOr<v1::Job> Get(uint32_t id);
  // Gives a stored job its state and progress, if it is running.
  void Refresh(v1::Job& job);
  // Sends each state of a job that the client keeps up with, and last the finished job, whole.
  absl::Status Watch(uint32_t id, absl::FunctionRef<bool(const v1::Job&)> send,
                     absl::FunctionRef<bool()> gone);
  // Returns once the job has finished. A round that will not end is ended with its worker.
  absl::Status Cancel(uint32_t id);

  bool IsRunning(uint32_t id);
  // By device.
  std::vector<uint32_t> running_ids();
  // Since when no runner has had anything that it can do; the infinite future while one has.
  absl::Time idle_since();
  void Stop();

  // For a device's runner. It calls Place and Take until there is no job, or it cannot go on
  // because of `obstacle`, and then Rest, which returns whether there is reason to try again. Place
  // puts each job in the queue of its own device's model, since devices come, go and change places.
  absl::Status Place(const std::shared_ptr<const Devices>& devices);
  absl::StatusOr<std::optional<TakenJob>> Take(uint32_t device);
  bool Rest(uint32_t device, absl::Status obstacle);
  // The worker that a cancel may have to kill.
  void SetWorker(uint32_t device, std::shared_ptr<WorkerProcess> worker);
  void Report(uint32_t device, const v1::Progress& progress);
  bool cancelled(uint32_t device);
  bool stopping() const { return stopping_; }
  // Gives the taken job back: finished and durable, or null if it is still to be run.
  void Release(uint32_t device, std::shared_ptr<const v1::Job> finished);

 private:
  // What a watcher waits on. `turns` counts the changes other than progress.
  struct Clock {
    uint64_t reports = 0;
    uint64_t turns = 0;
    bool operator==(const Clock&) const = default;
  };

  // One device's part.
  struct Lane {
    bool announced = false;
    absl::Time idle_since = absl::InfiniteFuture();
    absl::Status obstacle;
    // The latest job to be announced, which spares a job on an idle device a second planning.
    std::pair<uint32_t, std::shared_ptr<const PreparedJob>> handed_over;
    std::optional<v1::Job> running;
    std::shared_ptr<WorkerProcess> worker;
    uint32_t cancelled_id = 0;
  };

  // These three need the mutex held. The last is null unless the job is running.
  void Turn();
  Lane& Wake(uint32_t device);
  Lane* LaneRunning(uint32_t id);
  // The stored job, without candidates unless it has finished. If it is queued, `obstacle` gets
  // what holds its device up.
  absl::StatusOr<v1::Job> Stored(uint32_t id, absl::Status& obstacle);

  storage::Store& store_;
  PinFeed& feed_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Clock clock_;
  std::atomic<bool> stopping_ = false;
  std::map<uint32_t, Lane> lanes_ = {{0, {}}};
  // The list by which all jobs have been placed.
  std::shared_ptr<const Devices> placed_by_;
  // The latest job to finish, which spares its watchers a reading back.
  std::shared_ptr<const v1::Job> finished_;
};

}  // namespace wgtune::service
