#pragma once

#include <optional>
#include <span>
#include <string>

#include "wgtune/v1/explain.pb.h"

namespace wgtune::device {

// One dispatch that was submitted alone, in microseconds from the start of its recording.
struct RunTimes {
  // The GPU's two timestamps on the host's clock.
  struct Placement {
    double started = 0;
    double ended = 0;
    double uncertainty = 0;
  };

  double recorded = 0;
  double submitted = 0;
  double woken = 0;
  // A duration, on the GPU's own clock.
  double execution = 0;
  // Unset if the clocks cannot be calibrated.
  std::optional<Placement> gpu;
};

// The medians of one or more runs. A calibration that puts the GPU's work before its submit or
// after its fence is not believed.
v1::DispatchTimeline TimelineOf(std::span<const RunTimes> runs);

}  // namespace wgtune::device
