#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

void ExpectWholeTimeline(const v1::DispatchTimeline& timeline) {
  ASSERT_EQ(timeline.stages_size(), 5);
  EXPECT_GE(timeline.runs(), 5);
  EXPECT_TRUE(timeline.has_uncertainty_us());
  for (const v1::DispatchStage& stage : timeline.stages()) {
    EXPECT_EQ(stage.unavailable(), "");
    EXPECT_TRUE(stage.has_start_us());
    EXPECT_LE(stage.start_us(), timeline.total_us());
    EXPECT_LE(stage.low_us(), stage.time_us());
    EXPECT_LT(stage.time_us(), timeline.total_us());
    if (stage.kind() != v1::DispatchStage::WAIT) {
      EXPECT_GT(stage.time_us(), 0);
    }
  }
  EXPECT_GT(timeline.stages(v1::DispatchStage::EXECUTE).start_us(),
            timeline.stages(v1::DispatchStage::SUBMIT).start_us());
}

TEST_F(CliTest, ExplainFollowsThePinBesideTheBaselineAndChangesNothing) {
  Output({"tune", "scale.toml", "--size", "n=4096"});
  UseTrueTimings();
  const std::string stored = Output({"history", "scale"});
  const auto explanation = Json<v1::Explanation>(Output({"explain", "scale", "--json"}));
  ASSERT_EQ(explanation.paths_size(), 2);
  const v1::DispatchPath& pin = explanation.paths(0);
  const v1::DispatchPath& baseline = explanation.paths(1);
  EXPECT_THAT(pin.candidate().local(), ElementsAre(64, 1, 1));
  EXPECT_EQ(baseline.role(), v1::DispatchPath::BASELINE);
  for (const v1::DispatchPath& path : explanation.paths()) {
    ExpectWholeTimeline(path.timeline());
    EXPECT_EQ(path.mismatch(), "");
    EXPECT_GT(path.driver().compile_ms(), 0);
    EXPECT_NE(path.driver().statistics().empty(), path.driver().unavailable().empty());
  }
  const uint32_t width = explanation.device().limits().subgroup_size();
  EXPECT_EQ(pin.computed().waves_per_group(), 64 / width);
  EXPECT_DOUBLE_EQ(baseline.computed().idle_share(), 1 - 1.0 / width);
  EXPECT_THAT(explanation.conclusions(),
              Contains(HasSubstr("of the lanes are idle with the baseline 1x1x1")));

  const std::string text = Output({"explain", "scale", "--local", "128x1x1"});
  EXPECT_THAT(text, ContainsRegex("requested +128x1x1 +output checked"));
  EXPECT_THAT(text, ContainsRegex("groups +32x1x1 +4096x1x1"));
  EXPECT_THAT(text, ContainsRegex("00000080 +COMPUTE_NUM_THREAD_X"));
  EXPECT_THAT(text, ContainsRegex("40000000 +COMPUTE_USER_DATA_3 +push constant `gain`"));
  EXPECT_THAT(text, ContainsRegex("DISPATCH_DIRECT +C0031502 00001000 00000001 00000001 00000045"));
  EXPECT_THAT(Output({"explain", "scale", "--local", "1"}), HasSubstr("is also the baseline"));
  EXPECT_EQ(Output({"history", "scale"}), stored);
}

TEST_F(CliTest, ExplainRefusesIllegalSizesAndTellsWrongOnes) {
  // Wrong from size 128 on, and past any device's shared memory at 1024.
  folder_.Write("scale.comp", R"(#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push { float gain; };
shared float tile[gl_WorkGroupSize.x * 32];
void main() {
  tile[gl_LocalInvocationID.x] = src[gl_GlobalInvocationID.x] * gain;
  dst[gl_GlobalInvocationID.x] = tile[gl_LocalInvocationID.x] + gl_WorkGroupSize.x / 128;
})");
  EXPECT_THAT(Wgtune({"explain", "scale"}), Exits(2, "no pin"));
  Output({"tune", "scale.toml", "--baseline", "64"});
  const uint32_t built = daemon_.Status().pipelines_built();
  EXPECT_THAT(Wgtune({"explain", "scale", "--local", "8y8"}), Exits(2, "--local: expected"));
  EXPECT_THAT(Wgtune({"explain", "scale", "--local", "0"}), Exits(2, "above 0"));
  EXPECT_THAT(Wgtune({"explain", "scale", "--local", "4096"}), Exits(2, "4096x1x1 is not legal"));
  EXPECT_THAT(Wgtune({"explain", "scale", "--local", "48"}), Exits(2, "divide"));
  EXPECT_THAT(Wgtune({"explain", "scale", "--local", "1024"}), Exits(2, "shared memory"));
  EXPECT_EQ(daemon_.Status().pipelines_built(), built);

  const std::string text = Output({"explain", "scale", "--local", "128"});
  EXPECT_THAT(text, ContainsRegex("requested +128x1x1 +OUTPUT WRONG"));
  EXPECT_THAT(text, HasSubstr("128x1x1 gives a wrong result"));

  v1::ExplainRequest request;
  request.set_pin_id(daemon_.Pins().at(0).id());
  Output({"unpin", "scale"});
  EXPECT_TRUE(absl::IsNotFound(daemon_.Call(&Stub::Explain, request).status()));
}

}  // namespace
}  // namespace wgtune::e2e
