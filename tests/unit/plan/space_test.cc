#include "kernel/launch/candidate.h"
#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

v1::Kernel TiledKernel() {
  return GlslKernel(R"(
    layout(local_size_x_id = 0) in;
    layout(constant_id = 3) const uint tile = 2;
    layout(constant_id = 4) const bool fast = false;
    layout(constant_id = 5) const float gain = 0.5;
    layout(constant_id = 6) const int lanes = 8;
    layout(binding = 0) buffer Dst { float dst[]; };
    void main() { dst[gl_GlobalInvocationID.x * tile] = fast ? gain : lanes; })");
}

TEST(DefaultSpace, IsThePowersOfTwoWhereTheRangeIsOne) {
  const std::vector<std::string> labels = Labels(PlanOf(CopyKernel(), "global: ['4096', '4096']"));
  std::vector<std::string> expected;
  for (uint32_t x = 1; x <= 1024; x *= 2) {
    for (uint32_t y = 1; x * y <= 1024; y *= 2) expected.push_back(ToText({x, y, 1}));
  }
  ASSERT_EQ(expected.size(), 66);
  EXPECT_EQ(labels, expected);
}

TEST(DefaultSpace, HasOtherDivisorsWhereTheRangeCallsForThem) {
  const v1::Kernel kernel = CopyKernel();
  const Plan screen = PlanOf(kernel, "global: ['1920', '1080']");
  EXPECT_THAT(Labels(screen),
              AllOf(Contains("32x6x1"), Contains("96x2x1"), Contains("128x8x1"),
                    Not(Contains("16x16x1")), Not(Contains("5x3x1")), testing::SizeIs(150)));
  const Plan square = PlanOf(kernel, "global: ['1000', '1000']");
  EXPECT_THAT(Labels(square), AllOf(Contains("40x4x1"), Contains("25x5x1"), Contains("8x8x1")));
  const std::vector<v1::Candidate> candidates = square.space().List(1000).value();
  for (const v1::Candidate& each : candidates)
    EXPECT_TRUE(square.VariantOf(each).ok()) << LabelOf(each);
  EXPECT_THAT(screen.notes(), Not(Contains(HasSubstr("guarded"))));
  EXPECT_THAT(Labels(PlanOf(kernel, "global: ['120', '120', '120']")), testing::SizeIs(300));
}

TEST(DefaultSpace, HasMultiplesOfTheSubgroupOnALine) {
  EXPECT_THAT(
      Labels(PlanOf(CopyKernel(), "global: '1000003' guarded: true")),
      AllOf(Contains("96x1x1"), Contains("992x1x1"), Not(Contains("8x1x1")), Contains("16x1x1")));
}

TEST(DefaultSpace, StaysNearTheRangeButKeepsTheBaseline) {
  EXPECT_THAT(Labels(PlanOf(CopyKernel(), "global: '5' guarded: true baseline { local: '100' }")),
              ElementsAre("1x1x1", "2x1x1", "4x1x1", "5x1x1", "8x1x1", "100x1x1"));
}

TEST(DefaultSpace, NamesGuardedWhenDividingLeavesLittle) {
  const v1::Kernel kernel = CopyKernel();
  const Plan plan = PlanOf(kernel, "global: '10007'");
  EXPECT_THAT(Labels(plan), ElementsAre("1x1x1"));
  EXPECT_THAT(plan.notes(), Contains(HasSubstr("`guarded = true`")));
  EXPECT_THAT(PlanOf(kernel, "global: '10007' guarded: true").notes(),
              Not(Contains(HasSubstr("guarded"))));
}

TEST(ListedSpace, KeepsIllegalShapesToSayWhy) {
  const Plan plan = PlanOf(CopyKernel(), R"(global: ['4096', '64']
    space { local { values: ['8', '8'] } local { values: '2048' } local { values: ['8', '8'] } })");
  EXPECT_THAT(Labels(plan), ElementsAre("8x8x1", "2048x1x1"));
  EXPECT_THAT(std::string(plan.VariantOf(CandidateOf("local: 2048")).status().message()),
              HasSubstr("limit of 1024"));
  EXPECT_EQ(plan.space().List(1)->size(), 1);
}

TEST(ListedSpace, LeavesOtherAxesToTheDefault) {
  EXPECT_THAT(
      Labels(PlanOf(CopyKernel(), "global: ['1024', '64'] space { local_x: ['512', '256'] }")),
      ElementsAre("256x1x1", "256x2x1", "256x4x1", "512x1x1", "512x2x1"));
}

TEST(ListedSpace, CombinesConstantsAndSubgroupsUnderConditions) {
  const Plan plan = PlanOf(TiledKernel(),
                           "global: '64' constants { key: 'lanes' value: 'subgroup_size' } "
                           "constants { key: 'gain' value: '2' } "
                           "space { local_x: ['16', '32'] subgroup: ['16', '32'] where: ['local_x "
                           ">= subgroup_size', 'id:4 or tile == 1']" +
                               Entry("constants", "tile", {"1", "4"}) +
                               Entry("constants", "id:4", {"false"}) + "}");
  EXPECT_THAT(Labels(plan),
              ElementsAre("16x1x1 subgroup=16 id:4=0 tile=1", "32x1x1 subgroup=16 id:4=0 tile=1",
                          "32x1x1 subgroup=32 id:4=0 tile=1"));
  EXPECT_EQ(LabelOf(plan.baseline()), "64x1x1 id:4=0 tile=2");
  EXPECT_EQ(ConstantsOf(plan, plan.baseline()), "0=64 3=2 4=0 5=1073741824 6=32");
  const v1::Candidate first = plan.space().List(10)->front();
  EXPECT_EQ(ConstantsOf(plan, first), "0=16 3=1 4=0 5=1073741824 6=16");
  const v1::Pin pin = plan.PinOf(first).value();
  EXPECT_THAT(pin.tuned_ids(), ElementsAre(0, 3, 4, 6));
  EXPECT_EQ(pin.launch().subgroup(), 16);
  ASSERT_EQ(pin.problem().constants_size(), 1);
  EXPECT_EQ(pin.problem().constants(0).id(), 5);
  EXPECT_FALSE(pin.transferable());
}

TEST(ListedSpace, LeavesDefaultsOutOfTheProblem) {
  EXPECT_THAT(PlanOf(TiledKernel(), "global: '64' constants { key: 'gain' value: '0.5' }")
                  .problem()
                  .constants(),
              IsEmpty());
}

TEST(ListedSpace, TakesTheSizesOwnConstantForTheAxis) {
  const v1::Kernel kernel = TiledKernel();
  const Plan tuned = PlanOf(kernel,
                            "global: '256' baseline { constants { key: 'id:0' value: '128' } } "
                            "space { where: 'id:0 > 32'" +
                                Entry("constants", "id:0", {"32", "64"}) + "}");
  EXPECT_THAT(Labels(tuned), ElementsAre("64x1x1"));
  EXPECT_EQ(LabelOf(tuned.baseline()), "128x1x1");
  const Plan fixed = PlanOf(kernel, "global: '256' constants { key: 'id:0' value: '32' }");
  EXPECT_THAT(Labels(fixed), ElementsAre("32x1x1"));
  EXPECT_THAT(fixed.problem().constants(), IsEmpty());
}

TEST(ListedSpace, RefusesMistakes) {
  const v1::Kernel kernel = TiledKernel();
  const auto refused = [&](const std::string& job) {
    return Refused(kernel, "global: '64' " + job);
  };
  EXPECT_THAT(refused("space {" + Entry("constants", "tiel", {"1"}) + "}"),
              AllOf(StartsWith("space.tiel: "), HasSubstr("did you mean `tile`?")));
  EXPECT_THAT(refused("space {" + Entry("constants", "tile", {"-1"}) + "}"),
              HasSubstr("does not fit in u32"));
  EXPECT_THAT(refused("space {" + Entry("constants", "gain", {"1"}) + "}"),
              HasSubstr("set baseline.gain"));
  EXPECT_THAT(refused("constants { key: 'tile' value: '1' } space {" +
                      Entry("constants", "id:3", {"1"}) + "}"),
              StartsWith("constants.tile: this constant is tuned"));
  EXPECT_THAT(refused("space { local { values: '8' } local_x: '8' }"),
              StartsWith("space.local_x: another key"));
  EXPECT_THAT(refused("space { local_x: '0' }"), HasSubstr("must be at least 1"));
  EXPECT_THAT(refused("space { where: 'localx > 1' }"),
              AllOf(StartsWith("space.where: "), HasSubstr("`local_x`?")));
  EXPECT_THAT(refused("space { where: 'local_x / 0' }"), HasSubstr("division by zero"));
  EXPECT_THAT(refused("space { where: 'local_x > 64' }"), HasSubstr("no legal candidate"));
  EXPECT_THAT(refused("sizes { key: 'local_x' value: 1 }"), StartsWith("sizes.local_x: "));
  EXPECT_THAT(refused("tolerance { rel: -1 }"), StartsWith("tolerance.rel: "));
}

// Nine constants of ten values each.
Plan BillionPlan(const std::string& where) {
  std::string source =
      "layout(local_size_x = 8) in; layout(binding = 0) buffer Dst { uint dst[]; };";
  std::string sum = "0", space;
  for (int i = 0; i < 9; ++i) {
    source += fmt::format("layout(constant_id = {0}) const uint c{0} = 1;", i);
    sum += fmt::format(" + c{}", i);
    space += Entry("constants", fmt::format("c{}", i),
                   {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"});
  }
  return PlanOf(GlslKernel(source + "void main() { dst[gl_GlobalInvocationID.x] = " + sum + "; }"),
                "global: '8' space { local_x: '8' " + space + where + "}" +
                    Arg("dst", "count: '8 + c0 * c8'"));
}

TEST(HugeSpace, IsAGridAndNoList) {
  const Plan plan = BillionPlan("where: 'c0 < c8'");
  EXPECT_EQ(plan.space().List(1000), std::nullopt);
  EXPECT_EQ(MemoryOf(plan, "dst").bytes(), 4 * (8 + 8 * 9));
  const search::Grid grid = plan.space().AsGrid();
  search::Point point = plan.space().PointOf(plan.baseline()).value();
  ASSERT_EQ(point.size(), grid.values.size());
  EXPECT_EQ(LabelOf(plan.space().At(point)), LabelOf(plan.baseline()));
  EXPECT_FALSE(grid.allowed(point));
  point.back() = 7;
  EXPECT_TRUE(grid.allowed(point));
  EXPECT_EQ(plan.space().At(point).constants().at("c8"), 7);
  EXPECT_EQ(plan.space().PointOf(CandidateOf("local: 4")), std::nullopt);
}

TEST(HugeSpace, IsListedIfConditionsLeaveFew) {
  EXPECT_EQ(
      BillionPlan("where: ['c0 == c1', 'c1 == c2 and c2 == c3', 'c4 + c5 == 0', 'c6 * c7 == 81']")
          .space()
          .List(1000)
          ->size(),
      100);
}

}  // namespace
}  // namespace wgtune::plan
