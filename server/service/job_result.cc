#include "server/service/job_result.h"

#include <google/protobuf/util/time_util.h>

#include "kernel/launch/candidate.h"
#include "kernel/status/errors.h"
#include "storage/blobs.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

v1::PinEvent::Kind EventOf(const storage::JobRecord& record, const std::optional<v1::Pin>& before) {
  const std::string winner = LabelOf(record.job.best());
  if (record.request.has_pin() && LabelOf(record.request.pin()) == winner) {
    return record.origin == storage::Origin::kImport ? v1::PinEvent::IMPORTED
                                                     : v1::PinEvent::PINNED_BY_USER;
  }
  const bool unmoved = before && before->state() == v1::Pin::ACTIVE && LabelOf(*before) == winner;
  return unmoved ? v1::PinEvent::CONFIRMED : v1::PinEvent::TUNED;
}

}  // namespace

void MarkFailed(v1::Job& job, const absl::Status& error) {
  job.set_state(v1::Job::FAILED);
  job.set_error(MessageOf(error));
  job.set_error_code(error.raw_code());
}

absl::Status CloseJob(storage::Connection& db, v1::Job& job) {
  if (job.state() != v1::Job::DONE && job.pin_id() != 0) {
    const absl::StatusOr<v1::Pin> pin = storage::GetPin(db, job.pin_id());
    if (pin.ok() && pin->state() == v1::Pin::UNCHECKED && pin->job_id() == job.id()) {
      RETURN_IF_ERROR(Unpin(db, pin->id()).status());
    }
    job.clear_pin_id();
  }
  job.mutable_progress()->set_phase(v1::Progress::FINISHED);
  storage::UpdateJob(db, job);
  storage::ReleaseJob(db, job.id());
  return absl::OkStatus();
}

absl::Status PinWinner(storage::Connection& db, storage::JobRecord& record, const plan::Plan& plan,
                       const v1::DeviceKey& device, const worker::Blob& blob) {
  v1::Job& job = record.job;
  ASSIGN_OR_RETURN(v1::Pin pin, plan.PinOf(job.best()));
  pin.set_state(v1::Pin::ACTIVE);
  *pin.mutable_device() = device;
  pin.set_time_us(job.best().time_us());
  *pin.mutable_gain() = job.gain();
  pin.set_job_id(job.id());
  *pin.mutable_pinned() = google::protobuf::util::TimeUtil::GetCurrentTime();
  const v1::Problem& problem = pin.problem();
  job.set_pin_id(storage::PutPin(db, pin, EventOf(record, storage::FindPin(db, problem, device))));
  if (!blob.data().empty()) {
    storage::PutBlob(
        db, {storage::PipelinesKey(pin.launch(), problem.entry(), problem.options(), device)},
        blob.layout(), blob.data());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Pin> Unpin(storage::Connection& db, uint32_t pin_id) {
  ASSIGN_OR_RETURN(v1::Pin pin, storage::GetPin(db, pin_id));
  if (pin.state() == v1::Pin::UNPINNED) {
    return Error(absl::StatusCode::kNotFound, "pin {} has already been unpinned", pin_id);
  }
  pin.set_state(v1::Pin::UNPINNED);
  storage::PutPin(db, pin, v1::PinEvent::UNPINNED);
  return pin;
}

}  // namespace wgtune::service
