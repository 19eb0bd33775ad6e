#pragma once

#include <optional>
#include <vector>

#include "server/service/admission.h"
#include "server/service/pin_feed.h"
#include "server/service/recent_map.h"
#include "server/service/task_queue.h"

namespace wgtune::service {

// Submits the jobs that the daemon runs unasked, from the stored jobs of pins.
class Retuner {
 public:
  Retuner(storage::Store& store, Admission& admission, PinFeed& feed)
      : store_(store), admission_(admission), feed_(feed) {}

  // How far a job runner has got with its device's pins.
  struct Cursor {
    std::optional<v1::DeviceKey> marked;
    uint32_t last_retuned = 0;
  };

  // Quick, unless the device has changed.
  absl::Status MarkStalePins(const v1::DeviceKey& device, Cursor& cursor);
  // After MarkStalePins, for the device at `place`. False once every stale pin has had its turn,
  // which it gets again at the next start.
  absl::StatusOr<bool> RetuneNextStalePin(uint32_t place, Cursor& cursor);

  // Tunes a problem that has no pin, if the job of a neighbour can be resized to it. `readings` are
  // the forms that the problem may have in a pin. Returns at once, and tries a problem only once.
  void TuneMiss(std::vector<v1::Problem> readings, const v1::Device& device, uint32_t place);

 private:
  absl::Status SubmitResized(const std::vector<v1::Problem>& readings, const v1::Device& device,
                             uint32_t place);

  storage::Store& store_;
  Admission& admission_;
  PinFeed& feed_;
  RecentMap<bool> tried_misses_{4096};
  TaskQueue tasks_{"tuning a miss"};
};

}  // namespace wgtune::service
