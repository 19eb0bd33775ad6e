#include "server/service/job_runner.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/util/time_util.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include "server/service/job_history.h"
#include "server/service/job_result.h"
#include "server/service/pin_state.h"
#include "server/service/trace_recorder.h"
#include "storage/traces.h"

namespace wgtune::service {
namespace {

constexpr uint32_t kMaxCrashes = 3;

// Stores each round on another thread while the next one runs, and only then shows it to watchers:
// what they have seen survives a crash.
class RoundJournal final : public tuning::Observer {
 public:
  RoundJournal(storage::Store& store, JobQueue& queue, TaskQueue& tasks, uint32_t job_id,
               v1::Progress& latest)
      : store_(store), queue_(queue), tasks_(tasks), job_id_(job_id), latest_(latest) {}
  ~RoundJournal() override { tasks_.Drain(); }

  absl::Status OnRound(const v1::Progress& progress,
                       const std::vector<v1::Candidate>& changed) override {
    latest_ = progress;
    tasks_.Post([this, progress, changed] {
      if (!changed.empty()) RETURN_IF_ERROR(store_.Write(storage::PutCandidates, job_id_, changed));
      queue_.Report(progress);
      return absl::OkStatus();
    });
    return absl::OkStatus();
  }

  bool Cancelled() override { return queue_.cancelled(); }

 private:
  storage::Store& store_;
  JobQueue& queue_;
  TaskQueue& tasks_;
  const uint32_t job_id_;
  v1::Progress& latest_;
};

double MillisecondsSince(const google::protobuf::Timestamp& start) {
  const int64_t nanos = google::protobuf::util::TimeUtil::TimestampToNanoseconds(start);
  return absl::ToDoubleMilliseconds(absl::Now() - absl::FromUnixNanos(nanos));
}

}  // namespace

JobRunner::JobRunner(storage::Store& store, Supervisor& supervisor, JobQueue& queue,
                     Admission& admission, Retuner& retuner, PinFeed& feed, Janitor& janitor)
    : store_(store),
      supervisor_(supervisor),
      queue_(queue),
      admission_(admission),
      retuner_(retuner),
      feed_(feed),
      janitor_(janitor),
      thread_([this] {
        while (queue_.Rest(RunAll())) {
        }
      }) {}

absl::Status JobRunner::RunAll() {
  while (true) {
    ASSIGN_OR_RETURN(ReadyWorker worker, supervisor_.Ready());
    const v1::DeviceKey& device = worker.devices->selected.key();
    RETURN_IF_ERROR(retuner_.MarkStalePins(device));
    ASSIGN_OR_RETURN(std::optional<TakenJob> job, queue_.Take(worker.process));
    if (job) {
      Attempt attempt = {*std::move(job), std::move(worker)};
      const absl::Status status = Run(attempt);
      if (queue_.running_id() != 0) queue_.Release(nullptr);
      RETURN_IF_ERROR(status);
      janitor_.Wake();
      continue;
    }
    ASSIGN_OR_RETURN(const bool more, retuner_.RetuneNextStalePin(device));
    if (!more) break;
  }
  // The allocator otherwise keeps the peak of the largest job for as long as the daemon idles.
  malloc_trim(0);
  return absl::OkStatus();
}

absl::StatusOr<tuning::Outcome> JobRunner::Tune(Attempt& attempt) {
  auto& [record, prepared] = attempt.job;
  const uint32_t id = record.job.id();
  const v1::Device& device = attempt.worker.devices->selected;
  if (!prepared || !IsSameDevice(prepared->device.key(), device.key())) {
    ASSIGN_OR_RETURN(prepared, admission_.Prepare(record.request, device));
    record.job.set_device(device.name());
    RETURN_IF_ERROR(store_.Write([&job = attempt.job, id](storage::Connection& db) {
      // What was measured under another driver says nothing of this one.
      if (job.record.keys.workload != job.prepared->keys.workload)
        storage::SetCandidates(db, id, {});
      storage::SetJobKeys(db, id, job.prepared->keys);
      return storage::HoldUploads(db, id, job.prepared->uploads);
    }));
  }
  ASSIGN_OR_RETURN(attempt.session, WorkerSession::Open(attempt.worker.process, store_,
                                                        prepared->plan, &prepared->baseline));
  ASSIGN_OR_RETURN(const tuning::History history, store_.Read(HistoryOf, record, *prepared));
  RoundJournal journal(store_, queue_, journal_, id, attempt.progress);
  TraceRecorder recorder(*attempt.session, journal, prepared->plan.baseline(),
                         MillisecondsSince(record.job.submitted()), attempt.trace);
  return tuning::Tune(prepared->plan, history, recorder, recorder);
}

absl::Status JobRunner::Run(Attempt& attempt) {
  absl::StatusOr<tuning::Outcome> outcome = Tune(attempt);
  absl::StatusOr<v1::Job> job =
      outcome.ok() ? Commit(attempt, *std::move(outcome)) : outcome.status();
  if (job.ok()) return Publish(attempt, *std::move(job));
  if (queue_.stopping()) return absl::OkStatus();

  absl::Status error = job.status();
  if (absl::IsUnavailable(error) && !queue_.cancelled()) {
    ASSIGN_OR_RETURN(const uint32_t crashes,
                     store_.Write(storage::CountCrash, attempt.job.record.job.id()));
    spdlog::warn("job {} has lost worker {} of at most {}", attempt.job.record.job.id(), crashes,
                 kMaxCrashes);
    if (crashes < kMaxCrashes) return absl::OkStatus();
    error = Error(absl::StatusCode::kAborted,
                  "the job has crashed the driver or lost the device {} times; check that the "
                  "kernel stays within its buffers. The last time: {}",
                  crashes, MessageOf(error));
  }
  tuning::Outcome broken_off;
  *broken_off.job.mutable_progress() = attempt.progress;
  if (queue_.cancelled()) {
    broken_off.job.set_state(v1::Job::CANCELLED);
    if (attempt.progress.has_leader()) *broken_off.job.mutable_best() = attempt.progress.leader();
  } else {
    MarkFailed(broken_off.job, error);
  }
  ASSIGN_OR_RETURN(v1::Job ended, Commit(attempt, std::move(broken_off)));
  return Publish(attempt, std::move(ended));
}

absl::StatusOr<v1::Job> JobRunner::Commit(const Attempt& attempt, tuning::Outcome outcome) {
  storage::JobRecord record = attempt.job.record;
  v1::Job& job = record.job;
  google::protobuf::RepeatedPtrField<v1::Candidate> candidates;
  candidates.Swap(outcome.job.mutable_candidates());
  if (outcome.job.has_baseline()) job.clear_baseline();
  job.MergeFrom(outcome.job);
  job.set_wall_ms(MillisecondsSince(job.submitted()));

  RETURN_IF_ERROR(store_.Write([&](storage::Connection& db) {
    if (job.state() == v1::Job::DONE) {
      const PreparedJob& prepared = *attempt.job.prepared;
      RETURN_IF_ERROR(PinWinner(db, record, prepared.plan, prepared.device.key(), outcome.blob));
    }
    if (candidates.empty()) {
      for (v1::Candidate& measured : storage::GetCandidates(db, job.id())) {
        candidates.Add(std::move(measured));
      }
    } else {
      storage::SetCandidates(db, job.id(), candidates);
    }
    return CloseJob(db, job);
  }));
  job.mutable_candidates()->Swap(&candidates);
  return std::move(job);
}

absl::Status JobRunner::Publish(const Attempt& attempt, v1::Job job) {
  const storage::JobRecord& record = attempt.job.record;
  RETURN_IF_ERROR(store_.Sync());
  // The time to a durable pin is known only now. Losing this write would lose only the correction.
  job.set_wall_ms(MillisecondsSince(job.submitted()));
  store_.Write(storage::SetWallTime, job.id(), job.wall_ms()).IgnoreError();

  *job.mutable_spec() = record.request.spec();
  if (job.state() == v1::Job::DONE || record.origin == storage::Origin::kImport) {
    feed_.Publish(job.spec().module_sha256());
  }
  // After the pin, which must not wait for it, and before anyone hears that the job has ended.
  store_.Write(storage::PutTrace, job.id(), attempt.trace).IgnoreError();
  const auto finished = std::make_shared<const v1::Job>(std::move(job));
  queue_.Release(finished);
  spdlog::info("job {} is {} after {:.0f} ms{}{}", finished->id(),
               v1::Job::State_Name(finished->state()), finished->wall_ms(),
               finished->error().empty() ? "" : ": ", absl::Utf8SafeCEscape(finished->error()));
  return absl::OkStatus();
}

}  // namespace wgtune::service
