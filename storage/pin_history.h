#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "storage/connection.h"
#include "wgtune/v1/tuner.pb.h"

// What happened to a pin, and how long its dispatches took.
namespace wgtune::storage {

// A pin keeps its latest 100 events.
void AddPinEvent(Connection& db, uint32_t pin_id, const v1::Pin& pin, v1::PinEvent::Kind kind);

struct DispatchTiming {
  uint32_t pin_id = 0;
  double time_us = 0;
};

void AddDispatches(Connection& db, std::span<const DispatchTiming> timings);
// Drops the oldest `count`.
void EvictDispatches(Connection& db, uint64_t count);

// A pin with its events and its latest 1,000 timings. NotFound for an unknown id.
absl::StatusOr<v1::GetPinReply> GetPinHistory(Connection& db, uint32_t pin_id);

}  // namespace wgtune::storage
