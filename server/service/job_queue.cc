#include "server/service/job_queue.h"

#include "server/service/job_result.h"
#include "storage/device_model.h"

namespace wgtune::service {
namespace {

// How long a cancelled job's round may go on before its worker is killed.
constexpr auto kCancelGrace = std::chrono::seconds(3);
// Nothing announces that a full disk has room again.
constexpr auto kRetryWhenExhausted = std::chrono::seconds(30);
// Nor that the watcher of a job that stands still has gone.
constexpr auto kWatcherSweep = std::chrono::seconds(1);

absl::Status QueueStopping() {
  return absl::UnavailableError("the daemon is stopping; its jobs resume when it starts again");
}

}  // namespace

void JobQueue::Turn() {
  ++clock_.turns;
  changed_.notify_all();
}

JobQueue::Lane* JobQueue::LaneRunning(uint32_t id) {
  for (auto& [device, lane] : lanes_) {
    if (lane.running && lane.running->id() == id) return &lane;
  }
  return nullptr;
}

JobQueue::Lane& JobQueue::Wake(uint32_t device) {
  // A device that is new gets its runner from the first.
  if (!lanes_.contains(device)) lanes_[0].announced = true;
  Lane& lane = lanes_[device];
  lane.announced = true;
  lane.idle_since = absl::InfiniteFuture();
  lane.obstacle = absl::OkStatus();
  changed_.notify_all();
  return lane;
}

void JobQueue::Announce(uint32_t device, uint32_t id, std::shared_ptr<const PreparedJob> prepared) {
  const std::scoped_lock lock(mutex_);
  Wake(device).handed_over = {id, std::move(prepared)};
}

absl::StatusOr<v1::Job> JobQueue::Get(uint32_t id) {
  const bool was_running = IsRunning(id);
  ASSIGN_OR_RETURN(v1::Job job, store_.Read(storage::GetJob, id));
  // A job that finished meanwhile may have been read before it did, or before it was durable.
  if (was_running && !IsRunning(id)) return Get(id);
  Refresh(job);
  return job;
}

void JobQueue::Refresh(v1::Job& job) {
  const std::scoped_lock lock(mutex_);
  const Lane* lane = LaneRunning(job.id());
  if (lane == nullptr) return;
  job.set_state(v1::Job::RUNNING);
  *job.mutable_progress() = lane->running->progress();
}

absl::StatusOr<v1::Job> JobQueue::Stored(uint32_t id, absl::Status& obstacle) {
  // The lock keeps the job from being moved to another device meanwhile.
  std::unique_lock lock(mutex_);
  ASSIGN_OR_RETURN(storage::JobRecord record, store_.Read(storage::GetJobRecord, id));
  if (record.job.state() != v1::Job::QUEUED) {
    lock.unlock();
    return Get(id);
  }
  const auto lane = lanes_.find(record.device);
  // With no device at all, only the first has a runner.
  obstacle = (lane != lanes_.end() ? lane->second : lanes_[0]).obstacle;
  if (record.device == storage::kNoDevice && placed_by_) {
    obstacle =
        Error(absl::StatusCode::kFailedPrecondition,
              "its device, {}, is gone; restart the daemon once that is back, or cancel the job",
              record.job.device());
  }
  return std::move(record.job);
}

absl::Status JobQueue::Watch(uint32_t id, absl::FunctionRef<bool(const v1::Job&)> send,
                             absl::FunctionRef<bool()> gone) {
  std::optional<Clock> seen;
  bool sent_queued = false;
  while (true) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kWatcherSweep, [&] { return clock_ != seen || stopping_; })) {
      if (gone()) return absl::CancelledError();
    }
    if (stopping_) return QueueStopping();
    const bool turned = !seen || seen->turns != clock_.turns;
    seen = clock_;
    const auto finished = finished_ && finished_->id() == id ? finished_ : nullptr;
    const Lane* lane = LaneRunning(id);
    std::optional<v1::Job> job = lane != nullptr ? lane->running : std::nullopt;
    lock.unlock();

    if (gone()) return absl::CancelledError();
    if (finished) return send(*finished) ? absl::OkStatus() : absl::CancelledError();
    if (!job && !turned) continue;
    absl::Status obstacle;
    if (!job) {
      ASSIGN_OR_RETURN(job, Stored(id, obstacle));
    }
    const bool queued = job->state() == v1::Job::QUEUED;
    if (!(queued && sent_queued) && !send(*job)) return absl::CancelledError();
    sent_queued = queued;
    RETURN_IF_ERROR(Within(fmt::format("job {} stays queued", id), obstacle));
    if (!queued && job->state() != v1::Job::RUNNING) return absl::OkStatus();
  }
}

absl::Status JobQueue::Cancel(uint32_t id) {
  std::unique_lock lock(mutex_);
  const auto released = [&] { return LaneRunning(id) == nullptr || stopping_; };
  while (!released()) {
    Lane& lane = *LaneRunning(id);
    lane.cancelled_id = id;
    if (!changed_.wait_for(lock, kCancelGrace, released) && lane.worker) lane.worker->Kill();
  }
  if (stopping_) return QueueStopping();

  // The lock keeps the runner from taking the job meanwhile.
  ASSIGN_OR_RETURN(storage::JobRecord record, store_.Read(storage::GetJobRecord, id));
  if (record.job.state() != v1::Job::QUEUED) return absl::OkStatus();
  record.job.set_state(v1::Job::CANCELLED);
  RETURN_IF_ERROR(store_.Write([&](storage::Connection& db) { return CloseJob(db, record.job); }));
  Turn();
  lock.unlock();
  if (record.origin == storage::Origin::kImport) {
    feed_.Publish(record.request.spec().module_sha256());
  }
  return store_.Sync();
}

bool JobQueue::IsRunning(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  return LaneRunning(id) != nullptr;
}

std::vector<uint32_t> JobQueue::running_ids() {
  const std::scoped_lock lock(mutex_);
  std::vector<uint32_t> ids;
  for (const auto& [device, lane] : lanes_) {
    if (lane.running) ids.push_back(lane.running->id());
  }
  return ids;
}

absl::Time JobQueue::idle_since() {
  const std::scoped_lock lock(mutex_);
  absl::Time latest = absl::InfinitePast();
  for (const auto& [device, lane] : lanes_) latest = std::max(latest, lane.idle_since);
  return latest;
}

void JobQueue::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

absl::Status JobQueue::Place(const std::shared_ptr<const Devices>& devices) {
  const std::scoped_lock lock(mutex_);
  if (devices == placed_by_) return absl::OkStatus();
  std::vector<std::string> models;
  for (const v1::Device& device : devices->all.devices())
    models.push_back(storage::ModelOf(device.key()));
  // A job must not move while it runs, so its queue is left to its own runner's next call.
  std::set<uint32_t> busy;
  for (const auto& [device, lane] : lanes_) {
    if (lane.running) busy.insert(device);
  }
  ASSIGN_OR_RETURN(const bool moved, store_.Write(storage::PlaceJobs, models, busy));
  if (busy.empty()) placed_by_ = devices;
  for (uint32_t device = 0; moved && device < models.size(); ++device) Wake(device);
  Turn();
  return absl::OkStatus();
}

absl::StatusOr<std::optional<TakenJob>> JobQueue::Take(uint32_t device) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return QueueStopping();
  Lane& lane = lanes_[device];
  ASSIGN_OR_RETURN(const std::optional<uint32_t> id, store_.Read(storage::NextJob, device));
  if (!id) return std::nullopt;
  TakenJob taken;
  ASSIGN_OR_RETURN(taken.record, store_.Read(storage::GetJobRecord, *id));
  if (lane.handed_over.first == *id) taken.prepared = std::move(lane.handed_over.second);

  lane.running = taken.record.job;
  lane.running->set_state(v1::Job::RUNNING);
  lane.running->mutable_progress()->set_phase(v1::Progress::PREPARING);
  lane.obstacle = absl::OkStatus();
  Turn();
  return taken;
}

bool JobQueue::Rest(uint32_t device, absl::Status obstacle) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[device];
  const auto woken = [&] { return lane.announced || stopping_; };
  if (!woken()) {
    lane.idle_since = absl::Now();
    lane.obstacle = std::move(obstacle);
    Turn();
    if (absl::IsResourceExhausted(lane.obstacle)) {
      changed_.wait_for(lock, kRetryWhenExhausted, woken);
    } else {
      changed_.wait(lock, woken);
    }
  }
  lane.announced = false;
  lane.idle_since = absl::InfiniteFuture();
  return !stopping_;
}

void JobQueue::SetWorker(uint32_t device, std::shared_ptr<WorkerProcess> worker) {
  const std::scoped_lock lock(mutex_);
  lanes_[device].worker = std::move(worker);
}

void JobQueue::Report(uint32_t device, const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  *lanes_[device].running->mutable_progress() = progress;
  ++clock_.reports;
  changed_.notify_all();
}

bool JobQueue::cancelled(uint32_t device) {
  const std::scoped_lock lock(mutex_);
  const Lane& lane = lanes_[device];
  return lane.running && lane.running->id() == lane.cancelled_id;
}

void JobQueue::Release(uint32_t device, std::shared_ptr<const v1::Job> finished) {
  const std::scoped_lock lock(mutex_);
  lanes_[device].running.reset();
  lanes_[device].worker.reset();
  finished_ = std::move(finished);
  Turn();
}

}  // namespace wgtune::service
