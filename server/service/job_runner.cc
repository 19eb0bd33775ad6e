#include "server/service/job_runner.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "kernel/launch/candidate.h"
#include "server/service/device_choice.h"
#include "server/service/job_history.h"
#include "server/service/job_result.h"
#include "server/service/pin_state.h"
#include "server/service/trace_recorder.h"
#include "storage/traces.h"

namespace wgtune::service {
namespace {

// Workers that one job may lose with no candidate to blame, and candidates that it may blame.
constexpr uint32_t kMaxCrashes = 3;
constexpr int64_t kMaxCulprits = 100;

// Returns how many the job has now.
int64_t AddCulprit(storage::Connection& db, uint32_t job_id, const v1::Candidate& culprit) {
  storage::PutCandidates(db, job_id, {&culprit, 1});
  return std::ranges::count_if(storage::GetCandidates(db, job_id), IsCulprit);
}

double MillisecondsSince(const google::protobuf::Timestamp& start) {
  const int64_t nanos = google::protobuf::util::TimeUtil::TimestampToNanoseconds(start);
  return absl::ToDoubleMilliseconds(absl::Now() - absl::FromUnixNanos(nanos));
}

}  // namespace

JobRunner::JobRunner(Parts& parts, uint32_t device)
    : parts_(parts), store_(parts.store), queue_(parts.queue), device_(device), thread_([this] {
        while (queue_.Rest(device_, RunAll())) {
        }
      }) {}

void JobRunner::StartOtherRunners(const v1::ListDevicesReply& all) {
  while (device_ == 0 && std::cmp_less(others_.size() + 1, all.devices_size())) {
    others_.push_back(std::make_unique<JobRunner>(parts_, others_.size() + 1));
  }
}

absl::Status JobRunner::RunAll() {
  while (true) {
    ASSIGN_OR_RETURN(const ReadyWorker own, parts_.supervisor.Ready());
    RETURN_IF_ERROR(queue_.Place(own.devices));
    const v1::ListDevicesReply& all = own.devices->all;
    StartOtherRunners(all);
    if (std::cmp_greater_equal(device_, all.devices_size())) break;
    const v1::DeviceKey& key = all.devices(device_).key();
    const bool retunes = PlaceOfModel(all, key) == device_;
    if (retunes) RETURN_IF_ERROR(parts_.retuner.MarkStalePins(key, stale_pins_));
    ASSIGN_OR_RETURN(std::optional<TakenJob> job, queue_.Take(device_));
    if (job) {
      Attempt attempt = {.job = *std::move(job)};
      const absl::Status status = Run(attempt);
      if (queue_.IsRunning(attempt.job.record.job.id())) queue_.Release(device_, nullptr);
      RETURN_IF_ERROR(status);
      parts_.janitor.Wake();
      continue;
    }
    if (!retunes) break;
    ASSIGN_OR_RETURN(const bool more, parts_.retuner.RetuneNextStalePin(device_, stale_pins_));
    if (!more) break;
  }
  return absl::OkStatus();
}

absl::Status JobRunner::GetWorker(Attempt& attempt) {
  ASSIGN_OR_RETURN(attempt.worker, parts_.workers.Ready(device_, attempt.job.record.job.owner()));
  queue_.SetWorker(device_, attempt.worker.process);
  return absl::OkStatus();
}

absl::Status JobRunner::OpenSession(Attempt& attempt) {
  auto& [record, prepared] = attempt.job;
  const uint32_t id = record.job.id();
  const v1::Device& device = attempt.worker.devices->selected;
  if (!prepared || !IsSameDevice(prepared->device.key(), device.key())) {
    ASSIGN_OR_RETURN(prepared, parts_.admission.Prepare(record.request, device));
    record.job.set_device(device.name());
    RETURN_IF_ERROR(store_.Write([&job = attempt.job, id](storage::Connection& db) {
      // What was measured under another driver says nothing of this one.
      if (job.record.keys.workload != job.prepared->keys.workload)
        storage::SetCandidates(db, id, {});
      storage::SetJobKeys(db, id, job.prepared->keys);
      return storage::HoldUploads(db, id, job.prepared->uploads);
    }));
    record.keys = prepared->keys;
  }
  attempt.sentry.reset();
  ASSIGN_OR_RETURN(attempt.session,
                   WorkerSession::Open(attempt.worker.process, store_, prepared->plan,
                                       WorkerSession::First::kCompileBaseline));
  attempt.sentry.emplace(*attempt.session, record.request.spec());
  return absl::OkStatus();
}

absl::StatusOr<tuning::Outcome> JobRunner::Tune(Attempt& attempt) {
  const auto& [record, prepared] = attempt.job;
  RoundJournal journal(parts_, journal_, record);
  RETURN_IF_ERROR(OpenSession(attempt));
  ASSIGN_OR_RETURN(const tuning::History history, store_.Read(HistoryOf, record, *prepared));
  TraceRecorder recorder(*attempt.sentry, journal, prepared->plan.baseline(),
                         MillisecondsSince(record.job.submitted()), attempt.trace);
  absl::StatusOr<tuning::Outcome> outcome =
      tuning::Tune(prepared->plan, history, recorder, recorder);
  attempt.progress = journal.progress();
  attempt.searched = journal.searched();
  attempt.yielded = journal.yielded();
  return outcome;
}

absl::Status JobRunner::Recover(Attempt& attempt, absl::Status& loss) {
  const uint32_t id = attempt.job.record.job.id();
  // Another go would take the job past its budget.
  if (absl::IsDeadlineExceeded(loss) && !(attempt.sentry && attempt.sentry->has_reference())) {
    return absl::OkStatus();
  }
  const auto cancelled = [&] { return queue_.cancelled(device_) || queue_.stopping(); };
  const auto suspects =
      attempt.sentry ? attempt.sentry->Suspects() : std::vector<Sentry::Suspect>();
  std::optional<v1::Candidate> culprit;
  if (!suspects.empty() && GetWorker(attempt).ok() && OpenSession(attempt).ok()) {
    culprit = attempt.sentry->FindCulprit(suspects, cancelled).value_or(std::nullopt);
  }
  if (queue_.stopping()) loss = absl::OkStatus();
  if (cancelled()) return absl::OkStatus();

  if (culprit) {
    ASSIGN_OR_RETURN(const int64_t culprits, store_.Write(AddCulprit, id, *culprit));
    spdlog::warn("job {} goes on without {}: {}", id, absl::Utf8SafeCEscape(LabelOf(*culprit)),
                 culprit->reason());
    loss = culprits < kMaxCulprits
               ? absl::OkStatus()
               : Error(absl::StatusCode::kAborted,
                       "{} candidates have crashed or hung the driver; narrow `space`", culprits);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const uint32_t crashes, store_.Write(storage::CountCrash, id));
  spdlog::warn("job {} has lost worker {} of at most {}", id, crashes, kMaxCrashes);
  loss = crashes < kMaxCrashes
             ? absl::OkStatus()
             : Error(absl::StatusCode::kAborted,
                     "the job has crashed or hung the driver {} times; check that the kernel stays "
                     "within its buffers. The last time: {}",
                     crashes, MessageOf(loss));
  return absl::OkStatus();
}

absl::Status JobRunner::Run(Attempt& attempt) {
  RETURN_IF_ERROR(GetWorker(attempt));
  absl::StatusOr<tuning::Outcome> outcome = Tune(attempt);
  absl::StatusOr<v1::Job> job =
      outcome.ok() ? Commit(attempt, *std::move(outcome)) : outcome.status();
  if (job.ok()) return Publish(attempt, *std::move(job));
  if (queue_.stopping()) return absl::OkStatus();

  absl::Status error = job.status();
  // A full disk is no fault of the job, which stays queued.
  if (storage::IsDiskFull(error)) return error;
  if (!queue_.cancelled(device_) && (attempt.yielded || IsLoss(error))) {
    RETURN_IF_ERROR(store_.Write(storage::InterruptJob, attempt.job.record.job.id(),
                                 absl::ToInt64Milliseconds(attempt.searched), attempt.yielded));
    if (attempt.yielded) return absl::OkStatus();
    RETURN_IF_ERROR(Recover(attempt, error));
    if (error.ok()) return absl::OkStatus();
  }
  tuning::Outcome broken_off;
  *broken_off.job.mutable_progress() = attempt.progress;
  if (queue_.cancelled(device_)) {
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
    parts_.feed.Publish(job.spec().module_sha256());
  }
  // After the pin, which must not wait for it, and before anyone hears that the job has ended.
  store_.Write(storage::PutTrace, job.id(), attempt.trace).IgnoreError();
  const auto finished = std::make_shared<const v1::Job>(std::move(job));
  queue_.Release(device_, finished);
  spdlog::info("job {} is {} after {:.0f} ms{}{}", finished->id(),
               v1::Job::State_Name(finished->state()), finished->wall_ms(),
               finished->error().empty() ? "" : ": ", absl::Utf8SafeCEscape(finished->error()));
  return absl::OkStatus();
}

}  // namespace wgtune::service
