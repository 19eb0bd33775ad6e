#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

v1::Kernel BlockKernel() {
  return GlslKernel(R"(
    layout(local_size_x_id = 0) in;
    struct Light { vec3 colour; int kind; };
    layout(binding = 0) uniform Params { uint count; float dt; mat2 turn; Light light; float taps[3]; };
    layout(binding = 1) buffer Dst { float dst[]; };
    layout(push_constant) uniform Push { uint n; ivec2 shift; double bias; float16_t h; };
    void main() { dst[n] = count + dt + turn[0][0] + light.kind + taps[n] + shift.x + float(bias) + h; })");
}

TEST(UniformBlock, IsZeroButForItsValues) {
  const Plan plan =
      PlanOf(BlockKernel(),
             "global: '8'" + Arg("Params", Entry("values", "dt", {"0.25"}) +
                                               Entry("values", "turn", {"1", "2", "3", "4"}) +
                                               Entry("values", "kind", {"-2"}) +
                                               Entry("values", "taps", {"5", "6"})));
  const worker::Memory& block = MemoryOf(plan, "Params");
  ASSERT_TRUE(block.contents().has_value());
  EXPECT_EQ(block.contents().value(), 0);
  const std::string bytes = Patched(block);
  EXPECT_EQ(At<float>(bytes, 4), 0.25);
  // std140 gives each column and each array element 16 bytes.
  EXPECT_EQ(At<float>(bytes, 20), 2);
  EXPECT_EQ(At<float>(bytes, 32), 3);
  EXPECT_EQ(At<int32_t>(bytes, 60), -2);
  EXPECT_EQ(At<float>(bytes, 80), 6);
  EXPECT_THAT(plan.notes(),
              Contains("Left out of `args.Params.values`, so zero: count, light.colour."));
}

TEST(PushConstants, GoByNameOrOffset) {
  const Plan plan = PlanOf(BlockKernel(), "global: '8'" + Entry("push", "@0", {"7", "-1", "2"}) +
                                              Entry("push", "h", {"1"}));
  const std::string& bytes = plan.workload().push();
  ASSERT_EQ(bytes.size(), 28);
  EXPECT_EQ(At<uint32_t>(bytes, 0), 7);
  EXPECT_EQ(At<int32_t>(bytes, 8), -1);
  EXPECT_EQ(At<int32_t>(bytes, 12), 2);
  EXPECT_EQ(At<uint16_t>(bytes, 24), 0x3c00);
  EXPECT_THAT(plan.notes(), Contains("Left out of `push`, so zero: bias."));

  google::protobuf::Map<std::string, v1::Values> later;
  later["bias"].add_values("1.5");
  const std::vector<v1::Patch> patches = plan.PushPatches(later).value();
  ASSERT_EQ(patches.size(), 1);
  EXPECT_EQ(patches[0].offset(), 16);
  EXPECT_EQ(At<double>(patches[0].data(), 0), 1.5);
}

TEST(Values, MayFollowTheCandidate) {
  const Plan plan = PlanOf(
      BlockKernel(), "global: '64' baseline { local: '32' }" + Entry("push", "n", {"local_x - 2"}) +
                         Arg("Params", Entry("values", "count", {"64 / local_x"})));
  const worker::Variant variant = plan.VariantOf(CandidateOf("local: 8")).value();
  EXPECT_EQ(At<uint32_t>(variant.launch().regions(0).push(0).data(), 0), 6);
  ASSERT_EQ(variant.updates_size(), 1);
  EXPECT_EQ(variant.updates(0).memory(), plan.MemoryNamed("Params").value());
  EXPECT_EQ(At<uint32_t>(variant.updates(0).patch().data(), 0), 8);
  EXPECT_FALSE(plan.PinOf(CandidateOf("local: 8"))->transferable());
  // n would be -1.
  EXPECT_FALSE(plan.VariantOf(CandidateOf("local: 1")).ok());
  EXPECT_THAT(Labels(plan), AllOf(Contains("2x1x1"), Not(Contains("1x1x1"))));
}

TEST(Values, RefuseMistakes) {
  const v1::Kernel kernel = BlockKernel();
  const auto refused = [&](const std::string& job) { return Refused(kernel, "global: '8'" + job); };
  EXPECT_EQ(refused(Entry("push", "bais", {"1"})),
            "push.bais: there is no member `bais`; did you mean `bias`?");
  EXPECT_THAT(refused(Entry("push", "n", {"-1"})), StartsWith("push.n: -1 does not fit in u32"));
  EXPECT_THAT(refused(Entry("push", "shift", {"1"})), HasSubstr("holds 2 of i32, but 1 is given"));
  EXPECT_THAT(refused(Entry("push", "@4", {"1"})), HasSubstr("no number starts at byte 4"));
  EXPECT_THAT(refused(Entry("push", "@24", {"1", "2"})), HasSubstr("past the block"));
  EXPECT_THAT(refused(Entry("push", "@0", {"1"}) + Entry("push", "n", {"1"})),
              HasSubstr("sets byte 0 already"));
  EXPECT_THAT(refused(Arg("Params", Entry("values", "taps", {"1", "2", "3", "4"}))),
              StartsWith("args.Params.values.taps: "));
}

}  // namespace
}  // namespace wgtune::plan
