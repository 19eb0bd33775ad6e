#include "kernel/launch/candidate.h"
#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

v1::Kernel RowKernel(const std::string& layout) {
  return GlslKernel("layout(" + layout + R"() in;
    layout(constant_id = 7) const uint unroll = 1;
    layout(binding = 0) buffer Dst { float dst[]; };
    shared float partial[64];
    void main() {
      partial[gl_LocalInvocationID.x % 64] = unroll;
      barrier();
      dst[gl_WorkGroupID.x] = partial[0];
    })");
}

std::vector<uint32_t> GroupsOf(const Plan& plan, const std::string& candidate) {
  const v1::Region region = plan.VariantOf(CandidateOf(candidate)).value().launch().regions(0);
  return {region.groups().begin(), region.groups().end()};
}

const std::string kCopyArgs = Arg("src", "count: '1024'") + Arg("dst", "count: '1024'");

TEST(Baseline, IsNamedElseDeclaredElseGuessed) {
  const Plan guessed = PlanOf(CopyKernel(), "global: ['64', '64']");
  EXPECT_EQ(LabelOf(guessed.baseline()), "8x8x1");
  EXPECT_TRUE(guessed.baseline_guessed());
  const v1::Kernel declaring = CopyKernel("local_size_x = 16, local_size_x_id = 0");
  const Plan declared = PlanOf(declaring, "global: '64'");
  EXPECT_EQ(LabelOf(declared.baseline()), "16x1x1");
  EXPECT_FALSE(declared.baseline_guessed());
  EXPECT_EQ(
      LabelOf(PlanOf(declaring, "global: '64' baseline { local: '32' subgroup: '16' }").baseline()),
      "32x1x1 subgroup=16");
}

TEST(Baseline, MustBeLegal) {
  const v1::Kernel kernel = CopyKernel();
  EXPECT_THAT(Refused(CopyKernel("local_size_x = 64"), "global: '1000'"),
              AllOf(StartsWith("global: "), HasSubstr("`guarded`")));
  EXPECT_THAT(Refused(kernel, "global: '1000' baseline { local: '64' }"),
              AllOf(StartsWith("baseline: "), HasSubstr("`guarded`")));
  EXPECT_THAT(Refused(kernel, "global: '1000003'"),
              AllOf(HasSubstr("1000003 groups"), HasSubstr("`guarded`")));
  EXPECT_THAT(Refused(kernel, "groups: '4'"), StartsWith("baseline.local: missing"));
  EXPECT_THAT(Refused(kernel, "global: '64' offset: '1'"), StartsWith("offset: "));
}

TEST(Range, RefusesMistakes) {
  const v1::Kernel kernel = CopyKernel();
  EXPECT_THAT(Refused(kernel, ""), StartsWith("global: missing"));
  EXPECT_EQ(Refused(kernel, "global: 'n - 4' sizes { key: 'n' value: 4 }"),
            "global: `n - 4` is 0, but it must be at least 1");
  EXPECT_THAT(Refused(kernel, "global: '1 << 32'"), HasSubstr("at most 4294967295"));
  EXPECT_THAT(Refused(kernel, "global: ['1', '1', '1', '1']"), HasSubstr("1 to 3 axes"));
  EXPECT_THAT(Refused(kernel, "global: '1' groups: '1'"), HasSubstr("not both"));
}

TEST(Range, MayFollowATunedConstant) {
  const Plan plan =
      PlanOf(RowKernel("local_size_x = 8"),
             "global: '64 / unroll' space {" + Entry("constants", "unroll", {"1", "4"}) + "}");
  EXPECT_THAT(GroupsOf(plan, "local: 8 constants { key: 'unroll' value: 4 }"),
              ElementsAre(2, 1, 1));
  EXPECT_THAT(plan.problem().global(), ElementsAre(64, 1, 1));
}

TEST(HardCodedSize, IsRewrittenOnlyForOtherSizes) {
  const v1::Kernel kernel = CopyKernel("local_size_x = 64");
  const Plan plan = PlanOf(kernel, "global: '256'");
  EXPECT_THAT(Labels(plan), AllOf(Contains("256x1x1"), Contains("1x1x1")));
  const v1::Pin pin = plan.PinOf(CandidateOf("local: 128")).value();
  EXPECT_EQ(pin.launch().module_sha256(), kernel.resizable().module_sha256());
  EXPECT_EQ(pin.rule().module_sha256(), kernel.resizable().module_sha256());
  EXPECT_EQ(pin.baseline_launch().module_sha256(), kernel.module_sha256());
  EXPECT_EQ(pin.problem().module_sha256(), kernel.module_sha256());
  EXPECT_TRUE(pin.transferable());
}

TEST(HardCodedSize, StaysWhereItsAxisNeedsNoTuning) {
  const v1::Kernel kernel = CopyKernel("local_size_x_id = 0");
  EXPECT_THAT(Labels(PlanOf(kernel, "global: ['2', '2']")),
              ElementsAre("1x1x1", "1x2x1", "2x1x1", "2x2x1"));
  EXPECT_EQ(
      PlanOf(kernel, "global: '256'").PinOf(CandidateOf("local: 128"))->rule().module_sha256(),
      kernel.module_sha256());
}

TEST(HardCodedSize, IsExplainedWhereItCannotChange) {
  const v1::Kernel kernel = RowKernel("local_size_x = 64");
  EXPECT_THAT(Refused(kernel, "global: '256'"),
              AllOf(HasSubstr(kernel.size_dependence()), HasSubstr("local_size_x_id")));
  EXPECT_THAT(Refused(kernel, "global: '256' baseline { local: '32' }"),
              AllOf(StartsWith("baseline.local: "), HasSubstr("local_size_x_id")));
  const std::string tunes_constant =
      "global: '256' space {" + Entry("constants", "unroll", {"1", "2"}) + "}";
  EXPECT_EQ(Refused(kernel, tunes_constant), "");
  EXPECT_THAT(Labels(PlanOf(kernel, tunes_constant)),
              ElementsAre("64x1x1 unroll=1", "64x1x1 unroll=2"));
  EXPECT_EQ(Refused(kernel, "global: '256' space { subgroup: ['16', '32'] }"), "");
}

TEST(ComputedSize, KeepsItsInputsAtTheirDefaults) {
  v1::Kernel kernel = RowKernel("local_size_x = 64");
  kernel.mutable_geometry()->add_size_input_ids(7);
  EXPECT_THAT(Refused(kernel, "global: '64' constants { key: 'unroll' value: '2' }"),
              HasSubstr("from constant id:7"));
  EXPECT_EQ(Refused(kernel,
                    "global: '64' constants { key: 'unroll' value: '1' } space { subgroup: '16' }"),
            "");
}

TEST(Groups, StandForARangeIfTheKernelSeesOnlyItsGlobalId) {
  const Plan plan = PlanOf(CopyKernel("local_size_x = 64"), "groups: '16'");
  EXPECT_THAT(plan.problem().global(), ElementsAre(1024, 1, 1));
  EXPECT_THAT(GroupsOf(plan, "local: 256"), ElementsAre(4, 1, 1));
}

TEST(Groups, AreTheKernelsOwnOtherwise) {
  const Plan rows = PlanOf(RowKernel("local_size_x = 32, local_size_x_id = 0"),
                           "groups: '10'" + Arg("dst", "count: '10'"));
  EXPECT_THAT(rows.problem().global(), IsEmpty());
  EXPECT_THAT(GroupsOf(rows, "local: 256"), ElementsAre(10, 1, 1));
  EXPECT_THAT(Labels(rows), testing::SizeIs(11));
  const Plan divided = PlanOf(
      CopyKernel(), "groups: ['ceil_div(1000, local_x)', '2'] baseline { local: '8' }" + kCopyArgs);
  EXPECT_THAT(GroupsOf(divided, "local: 256"), ElementsAre(4, 2, 1));
  EXPECT_THAT(Labels(divided), testing::Each(testing::EndsWith("x1x1")));
  const v1::Pin pin = divided.PinOf(CandidateOf("local: 256")).value();
  EXPECT_THAT(pin.rule().groups(), ElementsAre("ceil_div(1000, local_x)", "2"));
  EXPECT_FALSE(pin.transferable());
}

TEST(FullSubgroups, NarrowTheSpaceAndTheGuess) {
  const Plan plan = PlanOf(CopyKernel(), "global: ['64', '2'] options { full_subgroups: true }");
  EXPECT_THAT(Labels(plan), ElementsAre("32x1x1", "32x2x1", "64x1x1", "64x2x1"));
  EXPECT_EQ(plan.baseline().local(0) % 32, 0);
}

}  // namespace
}  // namespace wgtune::plan
