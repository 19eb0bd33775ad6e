#include "server/service/admission.h"

#include <google/protobuf/util/message_differencer.h>
#include <google/protobuf/util/time_util.h>

#include "kernel/launch/candidate.h"
#include "server/plan/device_memory.h"
#include "server/service/device_choice.h"
#include "server/service/job_result.h"
#include "server/service/pin_state.h"
#include "server/service/upload_parts.h"
#include "storage/device_model.h"
#include "storage/fingerprint.h"
#include "storage/pins.h"
#include "storage/uploads.h"
#include "storage/usage.h"

namespace wgtune::service {
namespace {

constexpr uint64_t kMaxUnfinishedJobs = 100'000;
constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kMaxRequestIdBytes = 128;

absl::Status CheckData(storage::Connection& db, const v1::Data& data) {
  ASSIGN_OR_RETURN(const uint64_t bytes, storage::UploadSize(db, data.sha256()));
  if (bytes == data.bytes()) return absl::OkStatus();
  return BadInput("the upload has {} bytes, not {}", bytes, data.bytes());
}

absl::Status CheckInputs(storage::Connection& db, const v1::JobSpec& spec) {
  for (const auto& [name, arg] : spec.args()) {
    if (arg.fill().has_data()) {
      RETURN_IF_ERROR(Within("args." + name + ".fill", CheckData(db, arg.fill().data())));
    }
    if (arg.has_expect()) {
      RETURN_IF_ERROR(Within("args." + name + ".expect", CheckData(db, arg.expect())));
    }
  }
  return absl::OkStatus();
}

storage::JobKeys KeysOf(const v1::SubmitRequest& request, const PreparedJob& prepared,
                        const worker::Variant& baseline) {
  storage::Fingerprint asked;
  asked.Add(request.spec()).Add(request.has_pin() ? LabelOf(request.pin()) : "");
  // What is left of the spec decides how a candidate becomes a launch.
  v1::JobSpec work = request.spec();
  work.clear_name();
  work.clear_space();
  work.clear_budget_ms();
  work.clear_max_evaluations();
  work.clear_exhaustive();
  storage::Fingerprint measured;
  measured.Add(work).Add(prepared.plan.workload()).Add(baseline);
  const v1::DeviceKey& device = prepared.device.key();
  return {asked.Add(device).Finish(), measured.Add(device).Finish()};
}

storage::JobRecord NewRecord(const v1::SubmitRequest& request, storage::Origin origin,
                             uint32_t owner) {
  storage::JobRecord record = {.request = request, .origin = origin};
  record.job.set_name(request.spec().name());
  record.job.set_owner(owner);
  *record.job.mutable_submitted() =
      google::protobuf::util::TimeUtil::NanosecondsToTimestamp(absl::ToUnixNanos(absl::Now()));
  return record;
}

// The result of the same request, while the pin that it made still stands.
absl::StatusOr<std::optional<v1::Job>> StoredAnswer(storage::Connection& db,
                                                    const PreparedJob& prepared) {
  const auto id = storage::NewestJobWithRequest(db, prepared.keys.request, v1::Job::DONE);
  if (!id) return std::nullopt;
  const auto pin = storage::FindPin(db, prepared.plan.problem(), prepared.device.key());
  if (!pin || !IsServable(*pin, prepared.device.key())) return std::nullopt;
  ASSIGN_OR_RETURN(v1::Job job, storage::GetJob(db, *id));
  if (LabelOf(job.best()) != LabelOf(*pin) || job.name() != pin->name()) return std::nullopt;
  // A job that has given up its inputs cannot stand in for one that is to keep them.
  if (!storage::HoldsUploads(db, pin->job_id(), prepared.uploads)) return std::nullopt;
  job.set_pin_id(pin->id());
  job.set_from_store(true);
  return job;
}

// Shows an imported pin as UNCHECKED, unless its problem has a pin that it would displace.
absl::Status ShowUnchecked(storage::Connection& db, storage::JobRecord& record,
                           const PreparedJob& prepared) {
  if (storage::FindPin(db, prepared.plan.problem(), prepared.device.key())) return absl::OkStatus();
  ASSIGN_OR_RETURN(v1::Pin pin, prepared.plan.PinOf(record.request.pin()));
  pin.set_state(v1::Pin::UNCHECKED);
  *pin.mutable_device() = prepared.device.key();
  pin.set_job_id(record.job.id());
  *pin.mutable_pinned() = record.job.submitted();
  record.job.set_pin_id(storage::PutPin(db, pin, v1::PinEvent::IMPORTED));
  storage::UpdateJob(db, record.job);
  return absl::OkStatus();
}

// The job that an earlier try of the same submit made.
absl::StatusOr<v1::Job> JobOfFirstTry(storage::Connection& db, uint32_t id,
                                      const storage::JobRecord& retry) {
  ASSIGN_OR_RETURN(const storage::JobRecord first, storage::GetJobRecord(db, id));
  if (!google::protobuf::util::MessageDifferencer::Equals(first.request, retry.request)) {
    return BadInput("request_id: job {} has it, and is another request; use each id once", id);
  }
  return storage::GetJob(db, id);
}

absl::StatusOr<v1::Job> Enqueue(storage::Connection& db, storage::JobRecord& record,
                                const PreparedJob& prepared) {
  if (const std::string& request_id = record.request.request_id(); !request_id.empty()) {
    const auto id = storage::JobWithRequestId(db, record.job.owner(), request_id);
    if (id) return JobOfFirstTry(db, *id, record);
  }
  if (!record.request.force()) {
    ASSIGN_OR_RETURN(std::optional<v1::Job> answer, StoredAnswer(db, prepared));
    if (answer) return *std::move(answer);
  }
  if (record.origin != storage::Origin::kUser) {
    if (const auto twin = storage::NewestJobWithRequest(db, record.keys.request, v1::Job::QUEUED)) {
      ASSIGN_OR_RETURN(storage::JobRecord joined, storage::GetJobRecord(db, *twin));
      return std::move(joined.job);
    }
  }
  if (storage::GetUsage(db).unfinished_jobs >= kMaxUnfinishedJobs) {
    return Error(absl::StatusCode::kResourceExhausted,
                 "{} jobs are queued, which is the limit; wait, or cancel some",
                 kMaxUnfinishedJobs);
  }
  ASSIGN_OR_RETURN(const uint32_t id, storage::AddJob(db, record, prepared.uploads));
  record.job.set_id(id);
  if (record.origin == storage::Origin::kImport)
    RETURN_IF_ERROR(ShowUnchecked(db, record, prepared));
  return record.job;
}

}  // namespace

absl::StatusOr<plan::Plan> Admission::PlanOf(const v1::JobSpec& spec, const v1::Device& device) {
  if (spec.name().size() > kMaxNameBytes) {
    return BadInput("name: it has {} bytes, and may have {}", spec.name().size(), kMaxNameBytes);
  }
  ASSIGN_OR_RETURN(const KernelPtr kernel, kernels_.Get(spec.module_sha256(), spec.entry()));
  ASSIGN_OR_RETURN(plan::Plan plan, plan::Plan::Make(spec, *kernel, device.limits()));
  RETURN_IF_ERROR(plan::CheckDeviceMemory(plan.workload(), device.memory_bytes()));
  RETURN_IF_ERROR(store_.Read(CheckInputs, spec));
  return plan;
}

absl::StatusOr<std::shared_ptr<const PreparedJob>> Admission::Prepare(
    const v1::SubmitRequest& request, const v1::Device& device) {
  ASSIGN_OR_RETURN(const plan::Plan plan, PlanOf(request.spec(), device));
  RETURN_IF_ERROR(plan.CheckTunable());
  if (request.has_pin()) {
    if (request.pin().local_size() != 3) return BadInput("pin: local needs three numbers: x, y, z");
    RETURN_IF_ERROR(
        Within("pin " + LabelOf(request.pin()), plan.VariantOf(request.pin()).status()));
  }
  ASSIGN_OR_RETURN(const worker::Variant baseline, plan.VariantOf(plan.baseline()));
  PreparedJob prepared = {plan, device, {}, UploadsOf(request.spec())};
  prepared.keys = KeysOf(request, prepared, baseline);
  if (const v1::Kernel& kernel = plan.workload().kernel(); kernel.has_resizable()) {
    prepared.uploads.insert(kernel.resizable().module_sha256());
  }
  return std::make_shared<const PreparedJob>(std::move(prepared));
}

absl::StatusOr<v1::Job> Admission::Admit(const v1::SubmitRequest& request, storage::Origin origin,
                                         uint32_t owner) {
  storage::JobRecord record = NewRecord(request, origin, owner);
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return BadInput("request_id: it may have at most {} bytes", kMaxRequestIdBytes);
  }
  if (request.has_pin()) *record.request.mutable_pin() = ChoiceOf<v1::Candidate>(request.pin());
  // Reflection needs no device, so on a cold start it overlaps the opening.
  RETURN_IF_ERROR(kernels_.Get(request.spec().module_sha256(), request.spec().entry()).status());
  ASSIGN_OR_RETURN(const ReadyWorker worker, supervisor_.Ready());
  const v1::ListDevicesReply& all = worker.devices->all;
  ASSIGN_OR_RETURN(record.device, ChooseDevice(all, request.device()));
  ASSIGN_OR_RETURN(auto prepared, Prepare(record.request, all.devices(record.device)));

  const plan::Plan& plan = prepared->plan;
  record.keys = prepared->keys;
  record.model = storage::ModelOf(prepared->device.key());
  record.job.set_device(prepared->device.name());
  *record.job.mutable_global() = plan.problem().global();
  *record.job.mutable_baseline() = plan.baseline();
  record.job.set_baseline_guessed(plan.baseline_guessed());
  record.job.mutable_notes()->Assign(plan.notes().begin(), plan.notes().end());
  ASSIGN_OR_RETURN(v1::Job job, store_.Write([&](storage::Connection& db) {
    return Enqueue(db, record, *prepared);
  }));
  if (job.id() == record.job.id()) queue_.Announce(record.device, job.id(), std::move(prepared));
  return job;
}

absl::StatusOr<v1::Job> Admission::Reject(const v1::SubmitRequest& request, storage::Origin origin,
                                          uint32_t owner, const absl::Status& error) {
  storage::JobRecord record = NewRecord(request, origin, owner);
  RETURN_IF_ERROR(store_.Write([&](storage::Connection& db) {
    const absl::StatusOr<uint32_t> id = storage::AddJob(db, record, {});
    RETURN_IF_ERROR(id.status());
    record.job.set_id(*id);
    MarkFailed(record.job, error);
    return CloseJob(db, record.job);
  }));
  return std::move(record.job);
}

}  // namespace wgtune::service
