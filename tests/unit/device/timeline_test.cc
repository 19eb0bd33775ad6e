#include "server/device/timeline.h"

#include <gmock/gmock.h>

namespace wgtune::device {
namespace {

using Stage = v1::DispatchStage;
using testing::ElementsAre;
using testing::HasSubstr;

// Recorded at 2 µs, submitted at 10, and awake at 100, with 50 µs on the GPU from `started` on.
RunTimes RunFrom(double started) { return {2, 10, 100, 50, {{started, started + 50, 1}}}; }

std::vector<double> StageTimes(const v1::DispatchTimeline& timeline) {
  std::vector<double> times;
  for (const Stage& stage : timeline.stages()) times.push_back(stage.time_us());
  return times;
}

TEST(Timeline, HasMediansThatOneLateRunCannotMove) {
  std::vector<RunTimes> runs = {RunFrom(29), RunFrom(5000), RunFrom(28), RunFrom(30), RunFrom(31)};
  runs[1].woken = 5070;
  const v1::DispatchTimeline timeline = TimelineOf(runs);
  EXPECT_THAT(StageTimes(timeline), ElementsAre(2, 8, 20, 50, 20));
  EXPECT_EQ(timeline.stages(Stage::WAIT).low_us(), 19);
  EXPECT_EQ(timeline.stages(Stage::WAIT).high_us(), 21);
  EXPECT_EQ(timeline.stages(Stage::EXECUTE).start_us(), 30);
  EXPECT_EQ(timeline.total_us(), 100);
  EXPECT_EQ(timeline.overhead_us(), 50);
  EXPECT_EQ(timeline.uncertainty_us(), 1);
}

TEST(Timeline, HasNoWaitIfTheGpuStartsDuringTheSubmit) {
  const v1::DispatchTimeline timeline = TimelineOf(std::vector{RunFrom(6)});
  EXPECT_THAT(StageTimes(timeline), ElementsAre(2, 8, 0, 50, 44));
  EXPECT_EQ(timeline.stages(Stage::WAIT).unavailable(), "");
  EXPECT_EQ(timeline.stages(Stage::EXECUTE).start_us(), 6);
}

TEST(Timeline, LeavesOutWhatNoCalibrationOrAnImpossibleOneWouldGive) {
  RunTimes uncalibrated = RunFrom(30);
  uncalibrated.gpu.reset();
  for (const RunTimes& run : {uncalibrated, RunFrom(-20), RunFrom(70)}) {
    const v1::DispatchTimeline timeline = TimelineOf(std::vector{run});
    EXPECT_THAT(StageTimes(timeline), ElementsAre(2, 8, 0, 50, 0));
    EXPECT_THAT(timeline.stages(Stage::WAIT).unavailable(), HasSubstr("calibrat"));
    EXPECT_THAT(timeline.stages(Stage::WAKE).unavailable(), HasSubstr("calibrat"));
    EXPECT_FALSE(timeline.stages(Stage::EXECUTE).has_start_us());
    EXPECT_FALSE(timeline.has_uncertainty_us());
    EXPECT_EQ(timeline.overhead_us(), 50);
  }
}

}  // namespace
}  // namespace wgtune::device
