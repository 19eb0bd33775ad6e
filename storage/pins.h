#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "storage/connection.h"
#include "wgtune/v1/tuner.pb.h"

// A problem has one pin on each device model, whose id and history last through retuning, changes
// of driver and unpinning. A problem's constants must be as a pin has them: in order of id, and
// without defaults. Only GetPin returns a pin that is UNPINNED.
namespace wgtune::storage {

// Adds or replaces the pin of pin.problem on pin.device, notes `kind` in its history, and returns
// its id. The pin holds its job, and releases the one before.
uint32_t PutPin(Connection& db, const v1::Pin& pin, v1::PinEvent::Kind kind);

// NotFound for an unknown id.
absl::StatusOr<v1::Pin> GetPin(Connection& db, uint32_t pin_id);
std::vector<v1::Pin> ListPins(Connection& db, const Page& page);

// The pin of exactly this problem, under whichever driver.
std::optional<v1::Pin> FindPin(Connection& db, const v1::Problem& problem,
                               const v1::DeviceKey& device);
// The same, but the pin may have more sizes than `problem` names.
std::optional<v1::Pin> FindPinWithSizes(Connection& db, const v1::Problem& problem,
                                        const v1::DeviceKey& device);
// The ids of active pins that differ from `problem` in range and sizes alone, nearest first, from
// among the `count` with the next fewer invocations and the `count` with the next more.
std::vector<uint32_t> NeighbouringPins(Connection& db, const v1::Problem& problem,
                                       const v1::DeviceKey& device, uint32_t count);
// Each distinct Pin.tuned_ids that a kernel has had.
std::vector<std::vector<uint32_t>> TunedIdSets(Connection& db, const v1::Problem& problem);

// Active pins of this very device, newest first.
std::vector<v1::Pin> NewestPins(Connection& db, const v1::DeviceKey& device, uint32_t count);
// Active pins of this device's model that were made under another driver.
std::vector<v1::Pin> PinsOfOtherDrivers(Connection& db, const v1::DeviceKey& device,
                                        uint32_t count);
// The stale pin of this device's model with the least id above `after`.
std::optional<v1::Pin> NextStalePin(Connection& db, const v1::DeviceKey& device, uint32_t after);

}  // namespace wgtune::storage
