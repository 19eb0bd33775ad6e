#include "server/service/job_queue.h"

#include "server/service/job_result.h"

namespace wgtune::service {
namespace {

// How long a cancelled job's round may go on before its worker is killed.
constexpr auto kCancelGrace = std::chrono::seconds(3);

absl::Status QueueStopping() {
  return absl::UnavailableError("the daemon is stopping; its jobs resume when it starts again");
}

}  // namespace

void JobQueue::Turn() {
  ++clock_.turns;
  changed_.notify_all();
}

void JobQueue::Announce(uint32_t id, std::shared_ptr<const PreparedJob> prepared) {
  const std::lock_guard lock(mutex_);
  handed_over_ = {id, std::move(prepared)};
  announced_ = true;
  idle_since_ = absl::InfiniteFuture();
  obstacle_ = absl::OkStatus();
  changed_.notify_all();
}

absl::StatusOr<v1::Job> JobQueue::Get(uint32_t id) {
  const bool was_running = running_id() == id;
  ASSIGN_OR_RETURN(v1::Job job, store_.Read(storage::GetJob, id));
  // A job that finished meanwhile may have been read before it did, or before it was durable.
  if (was_running && running_id() != id) return Get(id);
  Refresh(job);
  return job;
}

void JobQueue::Refresh(v1::Job& job) {
  const std::lock_guard lock(mutex_);
  if (!running_ || running_->id() != job.id()) return;
  job.set_state(v1::Job::RUNNING);
  *job.mutable_progress() = running_->progress();
}

absl::StatusOr<v1::Job> JobQueue::Stored(uint32_t id) {
  ASSIGN_OR_RETURN(storage::JobRecord record, store_.Read(storage::GetJobRecord, id));
  if (record.job.state() == v1::Job::QUEUED) return std::move(record.job);
  return Get(id);
}

absl::Status JobQueue::Watch(uint32_t id, absl::FunctionRef<bool(const v1::Job&)> send,
                             absl::FunctionRef<bool()> gone) {
  std::optional<Clock> seen;
  bool sent_queued = false;
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return clock_ != seen || stopping_; });
    if (stopping_) return QueueStopping();
    const bool turned = !seen || seen->turns != clock_.turns;
    seen = clock_;
    const absl::Status obstacle = obstacle_;
    const auto finished = finished_ && finished_->id() == id ? finished_ : nullptr;
    std::optional<v1::Job> job = running_ && running_->id() == id ? running_ : std::nullopt;
    lock.unlock();

    if (gone()) return absl::CancelledError();
    if (finished) return send(*finished) ? absl::OkStatus() : absl::CancelledError();
    if (!job && !turned) continue;
    if (!job) {
      ASSIGN_OR_RETURN(job, Stored(id));
    }
    const bool queued = job->state() == v1::Job::QUEUED;
    if (!(queued && sent_queued) && !send(*job)) return absl::CancelledError();
    sent_queued = queued;
    if (queued) RETURN_IF_ERROR(Within(fmt::format("job {} stays queued", id), obstacle));
    if (!queued && job->state() != v1::Job::RUNNING) return absl::OkStatus();
  }
}

absl::Status JobQueue::Cancel(uint32_t id) {
  std::unique_lock lock(mutex_);
  const auto released = [&] { return !running_ || running_->id() != id || stopping_; };
  while (!released()) {
    cancelled_id_ = id;
    if (!changed_.wait_for(lock, kCancelGrace, released)) worker_->Kill();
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

uint32_t JobQueue::running_id() {
  const std::lock_guard lock(mutex_);
  return running_ ? running_->id() : 0;
}

absl::Time JobQueue::idle_since() {
  const std::lock_guard lock(mutex_);
  return idle_since_;
}

void JobQueue::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

absl::StatusOr<std::optional<TakenJob>> JobQueue::Take(std::shared_ptr<WorkerProcess> worker) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return QueueStopping();
  announced_ = false;
  ASSIGN_OR_RETURN(const std::optional<uint32_t> id, store_.Read(storage::NextJob));
  if (!id) return std::nullopt;
  TakenJob taken;
  ASSIGN_OR_RETURN(taken.record, store_.Read(storage::GetJobRecord, *id));
  if (handed_over_.first == *id) taken.prepared = std::move(handed_over_.second);

  running_ = taken.record.job;
  running_->set_state(v1::Job::RUNNING);
  running_->mutable_progress()->set_phase(v1::Progress::PREPARING);
  worker_ = std::move(worker);
  taken_id_ = *id;
  Turn();
  return taken;
}

bool JobQueue::Rest(absl::Status obstacle) {
  std::unique_lock lock(mutex_);
  if (!announced_) {
    idle_since_ = absl::Now();
    obstacle_ = std::move(obstacle);
    Turn();
    changed_.wait(lock, [&] { return announced_ || stopping_; });
  }
  announced_ = false;
  return !stopping_;
}

void JobQueue::Report(const v1::Progress& progress) {
  const std::lock_guard lock(mutex_);
  *running_->mutable_progress() = progress;
  ++clock_.reports;
  changed_.notify_all();
}

void JobQueue::Release(std::shared_ptr<const v1::Job> finished) {
  const std::lock_guard lock(mutex_);
  running_.reset();
  worker_.reset();
  finished_ = std::move(finished);
  Turn();
}

}  // namespace wgtune::service
