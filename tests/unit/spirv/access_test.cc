#include <fmt/format.h>

#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(AccessTest, ComesFromTheCodeNotTheQualifiers) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    layout(binding = 0) buffer A { float v[]; } a;
    layout(binding = 1) buffer B { float v[]; } b;
    layout(binding = 2) buffer C { float v[]; } c;
    layout(binding = 3) buffer D { uint v; } d;
    layout(binding = 4) buffer E { float v[]; } e;
    layout(set = 1, binding = 0) buffer F { float v[]; } f;
    void Put(float x) { b.v[0] = x; }
    void Never() { a.v[0] = e.v[0]; }
    void main() { Put(a.v[0]); c.v[0] += f.v.length(); atomicAdd(d.v, 1); })"));
  EXPECT_EQ(AccessOf(kernel), "a:IN b:OUT c:IN_OUT d:IN_OUT e:UNUSED f:IN");
  EXPECT_FALSE(kernel.resources(0).reads_length());
  EXPECT_TRUE(kernel.resources(5).reads_length());
  EXPECT_EQ(kernel.resources(5).set(), 1);
  // `v` would name any of them.
  EXPECT_THAT(kernel.resources(0).names(), ElementsAre("a", "A"));
}

TEST(AccessTest, FollowsImagesThroughCallsAndArrays) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    layout(binding = 0) uniform texture2D source;
    layout(binding = 1) uniform sampler how;
    layout(binding = 2) uniform writeonly image2D targets[2];
    layout(binding = 3, r32ui) uniform uimage2D counts;
    layout(binding = 4, rgba8) uniform image2D both;
    void Put(writeonly image2D image, vec4 x) { imageStore(image, imageSize(image) - 1, x); }
    void main() {
      Put(targets[1], textureLod(sampler2D(source, how), vec2(0), 0));
      imageAtomicAdd(counts, ivec2(0), 1);
      imageStore(both, ivec2(0), imageLoad(both, ivec2(1)));
    })"));
  EXPECT_EQ(AccessOf(kernel), "source:IN how:IN targets:OUT counts:IN_OUT both:IN_OUT");
  EXPECT_EQ(kernel.resources(2).descriptors(), 2);
}

TEST(AccessTest, FollowsPointersThroughSelectsPhisCallsAndCopies) {
  std::string text = R"(
    OpCapability Shader  OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1
    OpMemberDecorate %block 0 Offset 0  OpDecorate %block Block)";
  std::string variables;
  std::string chains;
  for (int i = 0; i < 6; ++i) {
    text += fmt::format(" OpDecorate %v{0} DescriptorSet 0 OpDecorate %v{0} Binding {0} ", i);
    variables += fmt::format(" %v{} = OpVariable %to_block StorageBuffer ", i);
    chains += fmt::format(" %p{0} = OpAccessChain %ptr %v{0} %zero ", i);
  }
  text += R"(
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %bool = OpTypeBool
    %zero = OpConstant %uint 0  %yes = OpConstantTrue %bool  %block = OpTypeStruct %uint
    %to_block = OpTypePointer StorageBuffer %block  %ptr = OpTypePointer StorageBuffer %uint
    %to_ptr = OpTypePointer Function %ptr  %same_fn = OpTypeFunction %ptr %ptr)" +
          variables + R"(
    %main = OpFunction %void None %fn  %start = OpLabel
    %cell = OpVariable %to_ptr Function)" +
          chains + R"(
    %chosen = OpSelect %ptr %yes %p0 %p1
    OpSelectionMerge %end None  OpBranchConditional %yes %other %end
    %other = OpLabel  OpBranch %end
    %end = OpLabel
    %joined = OpPhi %ptr %chosen %start %p2 %other
    %returned = OpFunctionCall %ptr %same %joined
    OpStore %cell %returned
    %kept = OpLoad %ptr %cell
    OpCopyMemory %kept %p3
    %x = OpLoad %uint %p2
    OpStore %p4 %x
    OpReturn  OpFunctionEnd
    %same = OpFunction %ptr None %same_fn  %given = OpFunctionParameter %ptr
    %body = OpLabel  OpReturnValue %given  OpFunctionEnd)";
  EXPECT_EQ(AccessOf(KernelOf(Assemble(text))), ":OUT :OUT :IN_OUT :IN :OUT :IN");
}

TEST(AccessTest, AliasesAreOneResource) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    struct Packed { float16_t scale; uint8_t q[6]; };
    layout(binding = 0) buffer Words { uvec2 words[]; };
    layout(binding = 0) buffer Blocks { Packed blocks[]; };
    layout(binding = 1) buffer Floats { float floats[]; };
    layout(binding = 1) buffer Ints { int ints[]; };
    layout(binding = 2) buffer Wide { vec4 wide[]; };
    layout(binding = 2) buffer Narrow { float narrow[]; };
    void main() { ints[0] = int(floats[1]); wide[0] = vec4(words[0].x); narrow[7] = 1; })"));
  EXPECT_EQ(AccessOf(kernel), "blocks:IN ints:IN_OUT narrow:OUT");
  EXPECT_THAT(kernel.resources(0).names(), ElementsAre("blocks", "Blocks", "words", "Words"));
  // Random words would make NaNs of the scales, and a tolerance would hide wrong integers.
  EXPECT_EQ(TextOf(kernel.resources(0).block().element()), "scale@0:F16 q@2:U8*6/1");
  EXPECT_EQ(TextOf(kernel.resources(1).block().element()), "@0:I32");
}

TEST(AccessTest, FindsBuffersBehindDeviceAddresses) {
  for (const std::string flags : {"", " -O"}) {
    const v1::Kernel kernel = KernelOf(Glsl(R"(
      layout(buffer_reference) buffer Floats { float v[]; };
      layout(buffer_reference, buffer_reference_align = 4) buffer One { int v; };
      layout(buffer_reference) buffer Node { uint n; Floats inner; };
      struct Pair { Floats from; Floats to; };
      layout(push_constant) uniform P { uint n; Pair pair; uint64_t raw; } p;
      layout(binding = 0) uniform U { vec4 pad; Node node; } u;
      void Copy(Pair pair) { pair.to.v[p.n] = pair.from.v[p.n]; }
      void main() {
        Copy(p.pair);
        One(p.raw + 4 * p.n).v += 1;
        u.node.inner.v[0] = 1;
      })",
                                            "--target-env=vulkan1.2" + flags));
    std::map<std::string, v1::Access> found;
    for (const v1::Resource& resource : kernel.resources()) {
      if (resource.kind() != v1::Resource::ADDRESSED_BUFFER) continue;
      const auto& address = resource.address();
      const std::string holder =
          address.has_holder() ? v1::Resource::Kind_Name(kernel.resources(address.holder()).kind())
                               : "push";
      found[fmt::format("{}+{}/{}", holder, address.offset(), resource.block().array_stride())] =
          resource.access();
    }
    EXPECT_EQ(found, (std::map<std::string, v1::Access>{{"push+8/4", v1::IN},
                                                        {"push+16/4", v1::OUT},
                                                        {"push+24/4", v1::IN_OUT},
                                                        {"UNIFORM_BUFFER+16/16", v1::IN},
                                                        {"ADDRESSED_BUFFER+8/4", v1::OUT}}));
    EXPECT_EQ(kernel.push_bytes(), 32);
    ASSERT_EQ(kernel.push_size(), 1);
    if (flags.empty()) {
      EXPECT_THAT(AccessOf(kernel), HasSubstr("pair.from:IN pair.to:OUT"));
    }
  }
}

TEST(AccessTest, RefusesAddressesThatNoJobCouldSupply) {
  const std::string declarations = R"(
    layout(buffer_reference) buffer Floats { float v[]; };
    layout(binding = 0) buffer Table { Floats table[]; };
    layout(push_constant) uniform P { uint64_t a; uint64_t b; uint n; } p;)";
  for (const std::string pointer : {"table[p.n]", "Floats(p.a + p.b)", "Floats(p.a * 2)"}) {
    EXPECT_THAT(
        Refusal(Glsl(fmt::format("{} void main() {{ {}.v[0] = 1; }}", declarations, pointer))),
        HasSubstr("device address that cannot be traced"))
        << pointer;
  }
}

}  // namespace
}  // namespace wgtune::spirv
