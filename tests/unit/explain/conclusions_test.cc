#include "server/explain/conclusions.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/explanation.h"
#include "server/explain/launch_figures.h"
#include "server/explain/pm4.h"

namespace wgtune::explain {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// Made-up figures of a device with 100 compute units and wavefronts of 32.
class Conclusions : public testing::Test {
 protected:
  Conclusions() { explanation_.set_compute_units(100); }

  // The first is the pin. Each has 40 µs of overhead, and its quartiles 1% from its medians.
  v1::DispatchPath& Add(uint32_t local, double execution_us, uint32_t range = 1 << 20) {
    v1::DispatchPath& path = *explanation_.add_paths();
    if (explanation_.paths_size() > 1) path.set_role(v1::DispatchPath::BASELINE);
    path.mutable_candidate()->add_local(local);
    v1::Region& region = *path.mutable_launch()->add_regions();
    region.add_local(local);
    region.add_groups(CeilDiv(range, local));
    *path.mutable_computed() = FiguresOf(path.launch(), {{range, 1, 1}}, 32, 100);
    for (const v1::Pm4Packet& packet : PacketsOf({}, path.launch(), "", 32)) {
      *path.add_packets() = packet;
    }
    v1::DispatchTimeline& timeline = *path.mutable_timeline();
    for (const double time_us : {3.0, 7.0, 20.0, execution_us, 10.0}) {
      v1::DispatchStage& stage = *timeline.add_stages();
      stage.set_time_us(time_us);
      stage.set_low_us(time_us * 0.99);
      stage.set_high_us(time_us * 1.01);
    }
    timeline.set_runs(51);
    timeline.set_overhead_us(40);
    timeline.set_total_us(40 + execution_us);
    timeline.set_uncertainty_us(1);
    return path;
  }

  std::string Said() const { return absl::StrJoin(ConclusionsOf(explanation_), "\n"); }

  v1::Explanation explanation_;
};

TEST_F(Conclusions, OverheadThatRulesComesFirst) {
  Add(256, 10);
  Add(64, 10.1);
  EXPECT_THAT(Said(), testing::StartsWith("Launch overhead is 80% of a dispatch of the pin 256x1x1 "
                                          "that is submitted alone, so no other size will help"));
  EXPECT_THAT(Said(), HasSubstr("Its largest part is the wait for the GPU to start."));
  EXPECT_THAT(Said(), HasSubstr("cannot tell the pin 256x1x1 and the baseline 64x1x1 apart"));
}

TEST_F(Conclusions, NoStageIsBlamedWithinTheCalibrationsUncertainty) {
  v1::DispatchTimeline& timeline = *Add(256, 60).mutable_timeline();
  timeline.set_uncertainty_us(6);
  EXPECT_THAT(Said(), HasSubstr("Launch overhead is 40%"));
  EXPECT_THAT(Said(), Not(ContainsRegex("largest part|will help")));
  timeline.clear_uncertainty_us();
  EXPECT_THAT(Said(), Not(HasSubstr("largest part")));
}

TEST_F(Conclusions, AGainWithNoVisibleCauseIsNotGivenOne) {
  Add(256, 360);
  Add(64, 760);
  EXPECT_EQ(Said(),
            "The pin 256x1x1 executes 2.11 times as fast as the baseline 64x1x1, which saves 50% "
            "of the whole dispatch. Idle lanes are not the cause. The slower one starts 4 times as "
            "many groups. Memory access patterns and occupancy are not measured here.\n"
            "Execution is 90% of a dispatch of the pin 256x1x1, so the kernel decides its time.");
}

TEST_F(Conclusions, AGainWithinTheSpreadIsNoGain) {
  Add(256, 400);
  Add(64, 800).mutable_timeline()->mutable_stages(v1::DispatchStage::EXECUTE)->set_low_us(390);
  EXPECT_THAT(Said(), HasSubstr("cannot tell"));
}

TEST_F(Conclusions, OneRunShowsOnlyAGrossDifference) {
  Add(256, 400).mutable_timeline()->set_runs(1);
  Add(64, 600);
  EXPECT_THAT(Said(), HasSubstr("cannot tell"));
}

TEST_F(Conclusions, ASlowerRequestIsCalledSlowerAndItsIdleLanesAreNamed) {
  Add(16, 800).set_role(v1::DispatchPath::REQUESTED);
  Add(64, 400);
  EXPECT_THAT(Said(), HasSubstr("The baseline 64x1x1 executes 2.00 times as fast as 16x1x1"));
  EXPECT_THAT(Said(), HasSubstr("Half of the lanes are idle with 16x1x1, because its groups do not "
                                "fill whole wavefronts of 32."));
  EXPECT_THAT(Said(), Not(HasSubstr("not the cause")));
}

TEST_F(Conclusions, ASmallRangeLeavesLanesAndUnitsIdle) {
  Add(768, 400, 1024);
  EXPECT_THAT(Said(), ContainsRegex("A third of the lanes are idle .* past the end of the range"));
  EXPECT_THAT(Said(), HasSubstr("fewer groups (2) than the device has compute units (100)"));
  EXPECT_THAT(Said(), HasSubstr("is also the baseline"));
}

TEST_F(Conclusions, SpillsAndTailsAreNamed) {
  v1::DispatchPath& path = Add(256, 400);
  auto& statistic = *path.mutable_driver()->add_statistics();
  statistic.set_name("Spilled VGPRs");
  EXPECT_THAT(Said(), Not(ContainsRegex("spills|dispatches, each")));
  statistic.set_value(12);
  path.mutable_launch()->add_regions();
  EXPECT_THAT(Said(), HasSubstr("spills registers: the driver reports Spilled VGPRs = 12."));
  EXPECT_THAT(Said(), HasSubstr("it takes 2 dispatches"));
}

TEST_F(Conclusions, AWrongResultIsNeverCalledFast) {
  Add(256, 5).set_mismatch("writes past the end of `dst`");
  Add(64, 800);
  EXPECT_EQ(Said(),
            "The pin 256x1x1 gives a wrong result, so its time counts for nothing: writes past the "
            "end of `dst`.");
}

TEST_F(Conclusions, TextFitsEightyColumnsShowsGapsAndEscapesNames) {
  explanation_.mutable_pin()->set_name("blur\x1b[2J");
  Add(256, 60);
  Add(16, 800);
  for (v1::DispatchPath& path : *explanation_.mutable_paths()) {
    v1::DispatchStage& wait = *path.mutable_timeline()->mutable_stages(v1::DispatchStage::WAIT);
    wait.set_time_us(0);
    wait.set_unavailable("there is no common clock");
    auto& statistic = *path.mutable_driver()->add_statistics();
    statistic.set_name("Register Count\a");
    statistic.set_value(path.candidate().local(0) / 8.0);
  }
  for (const std::string& sentence : ConclusionsOf(explanation_)) {
    explanation_.add_conclusions(sentence);
  }
  const std::string text = cli::ExplanationText(explanation_);
  EXPECT_THAT(text, ContainsRegex("wait for the GPU +unavailable +unavailable\n"));
  EXPECT_THAT(text, HasSubstr("Unavailable: there is no common clock."));
  EXPECT_THAT(text, ContainsRegex("Register Count.x07 +32 +2\n"));
  EXPECT_THAT(text, ContainsRegex("groups per compute unit +41.0 +655.4\n"));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (const std::string& line : lines) {
    EXPECT_LE(cli::WidthOf(line), 80) << line;
    EXPECT_EQ(cli::Printable(line), line);
  }
}

}  // namespace
}  // namespace wgtune::explain
