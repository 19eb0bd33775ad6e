#include "server/device/timeline.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace wgtune::device {
namespace {

using RunFigure = std::function<double(const RunTimes&)>;

struct Quartiles {
  double low;
  double median;
  double high;
};

Quartiles QuartilesOf(std::span<const RunTimes> runs, const RunFigure& figure) {
  std::vector<double> values;
  for (const RunTimes& run : runs) values.push_back(std::max(figure(run), 0.0));
  std::ranges::sort(values);
  const size_t quarter = values.size() / 4;
  return {values[quarter], values[values.size() / 2], values[values.size() - 1 - quarter]};
}

bool IsInOrder(const RunTimes& run) {
  return run.gpu->started + run.gpu->uncertainty >= run.recorded &&
         run.gpu->ended - run.gpu->uncertainty <= run.woken;
}

// Empty if the GPU's timestamps can be placed on the host's clock.
std::string WhyUnplaced(std::span<const RunTimes> runs) {
  if (!std::ranges::all_of(runs, [](const RunTimes& run) { return run.gpu.has_value(); })) {
    return "the driver cannot calibrate its timestamps (VK_EXT_calibrated_timestamps)";
  }
  // One stray run cannot move a median.
  if (std::ranges::count_if(runs, IsInOrder) * 4 < std::ssize(runs) * 3) {
    return "the driver's calibration puts the GPU's work outside the submit and the fence";
  }
  return "";
}

}  // namespace

v1::DispatchTimeline TimelineOf(std::span<const RunTimes> runs) {
  using Stage = v1::DispatchStage;
  using Run = const RunTimes&;
  const std::string unplaced = WhyUnplaced(runs);
  v1::DispatchTimeline timeline;
  const auto add = [&](Stage::Kind kind, const RunFigure& start, const RunFigure& duration) {
    Stage& stage = *timeline.add_stages();
    stage.set_kind(kind);
    if (!unplaced.empty() && (kind == Stage::WAIT || kind == Stage::WAKE)) {
      return stage.set_unavailable(unplaced);
    }
    const Quartiles time = QuartilesOf(runs, duration);
    stage.set_time_us(time.median);
    stage.set_low_us(time.low);
    stage.set_high_us(time.high);
    if (unplaced.empty() || kind != Stage::EXECUTE) {
      stage.set_start_us(QuartilesOf(runs, start).median);
    }
  };
  add(Stage::RECORD, [](Run) { return 0.0; }, &RunTimes::recorded);
  add(Stage::SUBMIT, &RunTimes::recorded, [](Run run) { return run.submitted - run.recorded; });
  add(Stage::WAIT, &RunTimes::submitted, [](Run run) { return run.gpu->started - run.submitted; });
  add(Stage::EXECUTE, [](Run run) { return run.gpu->started; }, &RunTimes::execution);
  // The host waits for the fence only once the submit has returned.
  const auto waking = [](Run run) { return std::max(run.gpu->ended, run.submitted); };
  add(Stage::WAKE, waking, [&](Run run) { return run.woken - waking(run); });

  timeline.set_runs(runs.size());
  timeline.set_total_us(QuartilesOf(runs, &RunTimes::woken).median);
  timeline.set_overhead_us(
      QuartilesOf(runs, [](Run run) { return run.woken - run.execution; }).median);
  if (unplaced.empty()) {
    timeline.set_uncertainty_us(
        QuartilesOf(runs, [](Run run) { return run.gpu->uncertainty; }).median);
  }
  return timeline;
}

}  // namespace wgtune::device
