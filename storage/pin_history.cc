#include "storage/pin_history.h"

#include <google/protobuf/util/time_util.h>

#include "kernel/launch/candidate.h"
#include "kernel/status/errors.h"
#include "storage/pins.h"

namespace wgtune::storage {

void AddPinEvent(Connection& db, uint32_t pin_id, const v1::Pin& pin, v1::PinEvent::Kind kind) {
  v1::PinEvent event;
  event.set_kind(kind);
  *event.mutable_time() = google::protobuf::util::TimeUtil::GetCurrentTime();
  *event.mutable_candidate() = ChoiceOf<v1::Candidate>(pin);
  event.mutable_candidate()->set_time_us(pin.time_us());
  event.set_job_id(pin.job_id());
  const int64_t number =
      1 + *db.One<int64_t>("SELECT max(number) FROM pin_events WHERE pin = ?", pin_id);
  db.Execute("INSERT INTO pin_events VALUES (?, ?, ?)", pin_id, number, event);
  db.Execute("DELETE FROM pin_events WHERE pin = ? AND number <= ? - 100", pin_id, number);
}

void AddDispatches(Connection& db, std::span<const DispatchTiming> timings) {
  for (const DispatchTiming& timing : timings) {
    db.Execute("INSERT INTO dispatches VALUES (NULL, ?, ?)", timing.pin_id, timing.time_us);
  }
  db.Execute("UPDATE usage SET dispatches = dispatches + ?", timings.size());
}

void EvictDispatches(Connection& db, uint64_t count) {
  const int dropped =
      db.Execute("DELETE FROM dispatches WHERE id < (SELECT min(id) FROM dispatches) + ?", count);
  db.Execute("UPDATE usage SET dispatches = dispatches - ?", dropped);
}

absl::StatusOr<v1::GetPinReply> GetPinHistory(Connection& db, uint32_t pin_id) {
  v1::GetPinReply reply;
  ASSIGN_OR_RETURN(*reply.mutable_pin(), GetPin(db, pin_id));
  for (v1::PinEvent& event : db.All<v1::PinEvent>(
           "SELECT pin_event FROM pin_events WHERE pin = ? ORDER BY number", pin_id)) {
    *reply.add_history() = std::move(event);
  }
  const std::vector<float> newest_first = db.All<float>(
      "SELECT time_us FROM dispatches WHERE pin = ? ORDER BY id DESC LIMIT 1000", pin_id);
  reply.mutable_dispatches_us()->Assign(newest_first.rbegin(), newest_first.rend());
  return reply;
}

}  // namespace wgtune::storage
