#include "server/service/retuner.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include "server/service/pin_state.h"
#include "server/service/resize.h"
#include "storage/fingerprint.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

constexpr uint32_t kMaxQueuedMisses = 16;
constexpr uint32_t kTemplates = 4;

size_t MarkSomeStale(storage::Connection& db, const v1::DeviceKey& device) {
  std::vector<v1::Pin> pins = storage::PinsOfOtherDrivers(db, device, 256);
  for (v1::Pin& pin : pins) {
    pin.set_state(v1::Pin::STALE);
    storage::PutPin(db, pin, v1::PinEvent::WENT_STALE);
  }
  return pins.size();
}

absl::StatusOr<storage::JobRecord> JobOfPin(storage::Connection& db, uint32_t pin_id) {
  ASSIGN_OR_RETURN(const v1::Pin pin, storage::GetPin(db, pin_id));
  return storage::GetJobRecord(db, pin.job_id());
}

}  // namespace

absl::Status Retuner::MarkStalePins(const v1::DeviceKey& device, Cursor& cursor) {
  if (cursor.marked && IsSameDevice(*cursor.marked, device)) return absl::OkStatus();
  size_t total = 0;
  for (size_t marked = 1; marked > 0; total += marked) {
    ASSIGN_OR_RETURN(marked, store_.Write(MarkSomeStale, device));
  }
  if (total > 0) {
    spdlog::info("the driver has changed, so {} pins are stale and will be retuned", total);
    feed_.Publish("");
  }
  cursor.marked = device;
  cursor.last_retuned = 0;
  return absl::OkStatus();
}

absl::StatusOr<bool> Retuner::RetuneNextStalePin(uint32_t place, Cursor& cursor) {
  ASSIGN_OR_RETURN(const std::optional<v1::Pin> pin,
                   store_.Read(storage::NextStalePin, *cursor.marked, cursor.last_retuned));
  if (!pin) return false;
  cursor.last_retuned = pin->id();
  ASSIGN_OR_RETURN(storage::JobRecord record, store_.Read(storage::GetJobRecord, pin->job_id()));
  record.request.clear_force();
  record.request.clear_request_id();
  record.request.set_device(std::to_string(place));
  // A user's own choice is checked again; an imported one was only another machine's best.
  if (record.origin == storage::Origin::kImport) record.request.clear_pin();
  if (const auto job =
          admission_.Admit(record.request, storage::Origin::kStalePin, record.job.owner());
      !job.ok()) {
    spdlog::warn("pin {} stays stale: {}", pin->id(),
                 absl::Utf8SafeCEscape(job.status().message()));
  }
  return true;
}

void Retuner::TuneMiss(std::vector<v1::Problem> readings, const v1::Device& device,
                       uint32_t place) {
  const std::string key = storage::Fingerprint().Add(readings.front()).Add(device.key()).Finish();
  if (tried_misses_.Find(key)) return;
  tasks_.Offer(key, [this, key, device, place, readings = std::move(readings)]() -> absl::Status {
    ASSIGN_OR_RETURN(const uint32_t queued,
                     store_.Read(storage::CountUnfinishedJobs, storage::Origin::kMiss));
    if (queued >= kMaxQueuedMisses || tried_misses_.Find(key)) return absl::OkStatus();
    absl::Status status = SubmitResized(readings, device, place);
    // With no neighbour there was nothing to try, and there may be one later.
    if (absl::IsNotFound(status)) return absl::OkStatus();
    tried_misses_.Put(key, true);
    return status;
  });
}

absl::Status Retuner::SubmitResized(const std::vector<v1::Problem>& readings,
                                    const v1::Device& device, uint32_t place) {
  const auto plan_of = [&](const v1::JobSpec& spec) { return admission_.PlanOf(spec, device); };
  absl::Status refusal = absl::NotFoundError("no neighbour");
  for (const v1::Problem& wanted : readings) {
    ASSIGN_OR_RETURN(const std::vector<uint32_t> neighbours,
                     store_.Read(storage::NeighbouringPins, wanted, device.key(), kTemplates));
    for (const uint32_t pin_id : neighbours) {
      ASSIGN_OR_RETURN(const storage::JobRecord stored, store_.Read(JobOfPin, pin_id));
      absl::StatusOr<v1::JobSpec> resized = Resize(stored.request.spec(), wanted, plan_of);
      refusal =
          Within(fmt::format("the job of pin {} cannot be resized", pin_id), resized.status());
      if (!resized.ok()) continue;
      v1::SubmitRequest request;
      *request.mutable_spec() = *std::move(resized);
      request.set_device(std::to_string(place));
      return admission_.Admit(request, storage::Origin::kMiss, stored.job.owner()).status();
    }
  }
  return refusal;
}

}  // namespace wgtune::service
