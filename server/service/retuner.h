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

  // These two are for the job runner's thread. The first is quick unless the device has changed.
  absl::Status MarkStalePins(const v1::DeviceKey& device);
  // False once every stale pin has had its turn, which it gets again at the next start.
  absl::StatusOr<bool> RetuneNextStalePin(const v1::DeviceKey& device);

  // Tunes a problem that has no pin, if the job of a neighbour can be resized to it. `readings` are
  // the forms that the problem may have in a pin. Returns at once, and tries a problem only once.
  void TuneMiss(std::vector<v1::Problem> readings, const v1::Device& device);

 private:
  absl::Status SubmitResized(const std::vector<v1::Problem>& readings, const v1::Device& device);

  storage::Store& store_;
  Admission& admission_;
  PinFeed& feed_;
  std::optional<v1::DeviceKey> marked_;
  uint32_t last_retuned_ = 0;
  RecentMap<bool> tried_misses_{4096};
  TaskQueue tasks_{"tuning a miss"};
};

}  // namespace wgtune::service
