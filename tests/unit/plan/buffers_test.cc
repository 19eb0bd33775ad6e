#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

v1::Kernel FilterKernel() {
  return GlslKernel(R"(
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Src { vec4 src[]; };
    layout(binding = 1) buffer Weights { float taps[25]; } weights;
    layout(set = 1, binding = 0) buffer Out { uint used; float scale; float kept[]; };
    layout(set = 1, binding = 1) buffer Index { uint index[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      kept[atomicAdd(used, 1)] = src[index[i]].x * weights.taps[i % 25] * scale;
    })");
}

TEST(Buffers, TakeOneElementPerInvocationAndSaySo) {
  const Plan plan = PlanOf(FilterKernel(), "global: ['64', '4']");
  EXPECT_EQ(MemoryOf(plan, "src").bytes(), 256 * 16);
  EXPECT_EQ(MemoryOf(plan, "weights").bytes(), 100);
  EXPECT_EQ(MemoryOf(plan, "1.0").bytes(), 8 + 256 * 4);
  EXPECT_EQ(MemoryOf(plan, "Out").access(), v1::IN_OUT);
  EXPECT_THAT(plan.notes(), AllOf(Contains(HasSubstr("count = 256, one element per invocation")),
                                  Not(Contains(HasSubstr("weights")))));
  ASSERT_EQ(plan.workload().bindings_size(), 4);
  EXPECT_EQ(plan.workload().bindings(3).set(), 1);
  EXPECT_THAT(plan.Buffers()[0].shape(), ElementsAre(256, 4));
  EXPECT_EQ(plan.Buffers()[0].type(), v1::F32);
}

TEST(Buffers, StartCountersAtZeroAndKeepIndicesInBounds) {
  const Plan plan = PlanOf(FilterKernel(), "global: '256'" + Arg("src", "count: '10'"));
  const worker::Contents& out = MemoryOf(plan, "Out").contents();
  ASSERT_EQ(out.patches_size(), 1);
  EXPECT_EQ(out.patches(0).data(), std::string(4, '\0'));
  EXPECT_EQ(out.kind_case(), worker::Contents::KIND_NOT_SET);
  EXPECT_THAT(plan.notes(), Contains(HasSubstr("so zero: used.")));
  EXPECT_EQ(MemoryOf(plan, "index").contents().integer_limit(), 10);

  const v1::Kernel counting =
      GlslKernel("layout(binding = 0) buffer B { uint n[]; }; void main() { atomicAdd(n[0], 1); }");
  EXPECT_TRUE(MemoryOf(PlanOf(counting, "global: '256'" + Arg("n", "count: '1'")), "n")
                  .contents()
                  .has_value());
}

TEST(Buffers, TakeEachKindOfFill) {
  const Plan plan = PlanOf(
      FilterKernel(), "global: '8' sizes { key: 'n' value: 5 }" +
                          Arg("src", "fill { data { sha256: 'in' bytes: 160 type: F32 } }") +
                          Arg("taps", "fill { value: '0.04' }") +
                          Arg("index", "fill { random { min: '1' max: 'n' } }") +
                          Arg("kept", "fill { iota: true } expect { sha256: 'out' bytes: 48 }"));
  EXPECT_EQ(MemoryOf(plan, "src").bytes(), 160);
  EXPECT_EQ(MemoryOf(plan, "src").contents().sha256(), "in");
  EXPECT_EQ(MemoryOf(plan, "weights").contents().value(), 0.04);
  EXPECT_EQ(MemoryOf(plan, "index").contents().random().max(), 5);
  EXPECT_TRUE(MemoryOf(plan, "kept").contents().iota());
  EXPECT_EQ(MemoryOf(plan, "kept").bytes(), 48);
  EXPECT_EQ(MemoryOf(plan, "kept").expect_sha256(), "out");
}

TEST(Buffers, RefuseMistakesByKey) {
  const v1::Kernel kernel = FilterKernel();
  const auto refused = [&](const std::string& key, const std::string& body) {
    return Refused(kernel, "global: '64'" + Arg(key, body));
  };
  EXPECT_EQ(refused("weights", "count: '9'"),
            "args.weights.count: binding 0.1 `weights` needs 100 bytes, but count = 9 gives 36; "
            "set count = 25");
  EXPECT_THAT(refused("weights", "bytes: '99'"),
              StartsWith("args.weights.bytes: binding 0.1 `weights` needs 100"));
  EXPECT_THAT(refused("wieghts", ""),
              AllOf(HasSubstr("did you mean `weights`?"), HasSubstr("known: `")));
  EXPECT_THAT(refused("src", "count: '0'"), StartsWith("args.src.count: 0 is given"));
  EXPECT_THAT(refused("src", "count: '1 << 30'"), HasSubstr("over the device's limit"));
  EXPECT_THAT(refused("src", "count: '1' bytes: '16'"), HasSubstr("not both"));
  EXPECT_THAT(refused("src", "extent: '4'"),
              StartsWith("args.src.extent: this key does not apply to a buffer"));
  EXPECT_THAT(refused("src", "fill { data { sha256: 'a' bytes: 160 type: F64 } }"),
              HasSubstr("holds f64, but `src` holds f32"));
  EXPECT_THAT(refused("src", "count: '4' fill { data { sha256: 'a' bytes: 160 } }"),
              HasSubstr("has 160 bytes, but `src` has 64"));
  EXPECT_THAT(refused("src", "fill { data { sha256: 'a' bytes: 36 } }"),
              HasSubstr("16-byte elements"));
  EXPECT_THAT(refused("src", "expect { sha256: 'a' bytes: 16 }"), HasSubstr("not an output"));
  EXPECT_THAT(refused("src", "fill { random { min: '1' max: '1' } }"),
              HasSubstr("nothing to draw"));
  EXPECT_THAT(refused("index", "fill { value: '0.5' }"),
              StartsWith("args.index.fill: 0.5 does not fit in u32"));
  EXPECT_THAT(refused("index", "fill { random { min: '-1' max: '1' } }"),
              StartsWith("args.index.fill.min: "));
  EXPECT_THAT(Refused(kernel, "global: '64'" + Arg("src", "") + Arg("0.0", "")),
              HasSubstr("same binding"));
  EXPECT_THAT(Refused(kernel, "groups: '64 / local_x' baseline { local: '8' }"),
              HasSubstr(".count: missing; a job with `groups`"));
}

TEST(Buffers, MayHoldAnotherTypeThanDeclared) {
  const Plan plan = PlanOf(FilterKernel(), "global: '64'" + Arg("index", "count: '6' type: F16"));
  EXPECT_EQ(MemoryOf(plan, "index").bytes(), 24);
  EXPECT_EQ(MemoryOf(plan, "index").layout().element(0).type(), v1::F16);
  EXPECT_THAT(plan.Buffers()[3].shape(), ElementsAre(12));
}

TEST(Buffers, ShareMemoryWithTheUnionOfTheirAccess) {
  const v1::Kernel kernel = CopyKernel();
  const Plan plan = PlanOf(kernel, "global: '64'" + Arg("src", "same_as: 'dst'"));
  ASSERT_EQ(plan.workload().memories_size(), 1);
  EXPECT_EQ(MemoryOf(plan, "src").access(), v1::IN_OUT);
  EXPECT_THAT(plan.workload().bindings(0).memories(), ElementsAre(0));
  EXPECT_THAT(
      Refused(kernel, "global: '64'" + Arg("src", "same_as: 'dst'") + Arg("dst", "same_as: 'src'")),
      HasSubstr("circle"));
  EXPECT_THAT(Refused(kernel, "global: '64'" + Arg("src", "same_as: 'dst' count: '4'")),
              StartsWith("args.src.count: "));
  EXPECT_THAT(Refused(FilterKernel(), "global: '4'" + Arg("weights", "same_as: 'src'")),
              HasSubstr("needs 100 bytes, but gets 64"));
}

TEST(Buffers, TakeTheLargestNeedOfTheSpace) {
  const Plan plan = PlanOf(CopyKernel(), "global: '1024' space { local_x: ['16', '128'] }" +
                                             Arg("dst", "count: '1024 / local_x' access: SCRATCH"));
  EXPECT_EQ(MemoryOf(plan, "dst").bytes(), 64 * 4);
  EXPECT_EQ(MemoryOf(plan, "dst").access(), v1::SCRATCH);
  EXPECT_TRUE(plan.VariantOf(CandidateOf("local: 32")).ok());
  EXPECT_THAT(std::string(plan.VariantOf(CandidateOf("local: 8")).status().message()),
              StartsWith("args.dst.count: 128 is more"));
}

TEST(Buffers, ComeInDescriptorArrays) {
  const v1::Kernel kernel = GlslKernel(R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) buffer Three { float v[]; } three[3];
    layout(binding = 1) buffer Open { float w[]; } open[];
    void main() { uint i = gl_GlobalInvocationID.x; three[2].v[i] = open[nonuniformEXT(i)].w[0]; })");
  const std::string job = "global: '4'" + Arg("three", "count: '8' fill { value: '1' }");
  const Plan plan =
      PlanOf(kernel, job + Arg("three[2]", "bytes: '64'") + Arg("open", "descriptors: '4'"));
  EXPECT_THAT(plan.workload().bindings(0).memories(), ElementsAre(0, 1, 2));
  EXPECT_EQ(plan.workload().bindings(1).descriptors(), 4);
  EXPECT_EQ(MemoryOf(plan, "three[1]").bytes(), 32);
  EXPECT_EQ(MemoryOf(plan, "0.0[2]").bytes(), 64);
  EXPECT_EQ(MemoryOf(plan, "three[2]").contents().value(), 1);
  EXPECT_FALSE(plan.MemoryNamed("three").ok());
  EXPECT_THAT(Refused(kernel, job), StartsWith("args.open.descriptors: missing"));
  EXPECT_THAT(Refused(kernel, job + Arg("three[3]", "")), HasSubstr("ends at [2]"));
}

TEST(Buffers, AreReachedThroughAddresses) {
  const v1::Kernel kernel = GlslKernel(R"(
    layout(buffer_reference) buffer Floats { float v[]; };
    layout(push_constant) uniform Push { uint n; Floats src; };
    layout(binding = 0) uniform Table { uint pad; Floats dst; };
    void main() { dst.v[gl_GlobalInvocationID.x] = src.v[n]; })");
  const Plan plan = PlanOf(kernel, "global: '4'" + Arg("src", "count: '9'"));
  EXPECT_EQ(plan.workload().bindings_size(), 1);
  EXPECT_EQ(MemoryOf(plan, "@8").bytes(), 36);
  ASSERT_EQ(plan.workload().pointers_size(), 2);
  for (const worker::Pointer& pointer : plan.workload().pointers()) {
    EXPECT_EQ(pointer.offset(), 8);
    EXPECT_EQ(pointer.target(), plan.MemoryNamed(pointer.has_holder() ? "0.0@8" : "src").value());
  }
  EXPECT_THAT(plan.notes(), Contains(HasSubstr("so zero: pad.")));
  EXPECT_THAT(Refused(kernel, "global: '4'" + Arg("Table", Entry("values", "dst", {"1"}))),
              HasSubstr("buffer's address"));
}

}  // namespace
}  // namespace wgtune::plan
