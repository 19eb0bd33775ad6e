#include "kernel/launch/module_index.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(LayoutTest, FlattensPushConstantsAndUniformBlocks) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    struct Light { vec3 color; float power; };
    layout(push_constant) uniform P { layout(offset = 8) ivec2 size; double d; uint8_t flag; } p;
    layout(binding = 0) uniform U {
      mat3 m; layout(row_major) mat2x3 r; Light lights[2]; float w[3];
    } u;
    layout(binding = 1) buffer Out { float result; };
    void main() { result = p.size.x + u.w[0]; })"));
  EXPECT_EQ(TextOf(kernel.push()), "size@8:I32x2 d@16:F64 flag@24:U8");
  EXPECT_EQ(kernel.push_bytes(), 28);
  const v1::Resource& uniform = kernel.resources(0);
  EXPECT_EQ(uniform.kind(), v1::Resource::UNIFORM_BUFFER);
  EXPECT_EQ(TextOf(uniform.block().fields()),
            "m@0:F32x3*3/16 r@48:F32x2*3/16 lights.color@96:F32x3*2/16 lights.power@108:F32*2/16 "
            "w@128:F32*3/16");
  EXPECT_EQ(uniform.block().array_offset(), 164);
  EXPECT_EQ(uniform.block().array_stride(), 0);
}

TEST(LayoutTest, TheLastArrayOfAStorageBufferIsItsArray) {
  // SPIR-V 1.0 declares a storage buffer in another way.
  for (const std::string version : {"1.0", "1.3"}) {
    const v1::Kernel kernel = KernelOf(Glsl(R"(
      layout(constant_id = 0) const int N = 5;
      struct Body { vec3 at; int16_t id; };
      layout(binding = 0, scalar) buffer A { uint count; Body bodies[]; };
      layout(binding = 1) buffer B { uint bins[256]; };
      layout(binding = 2) buffer C { vec3 sized[N * 2]; };
      void main() { bins[count] = uint(sized[0].x); })",
                                            "--target-env=vulkan1.1 --target-spv=spv" + version));
    const v1::BlockLayout& bodies = kernel.resources(0).block();
    EXPECT_EQ(kernel.resources(0).kind(), v1::Resource::STORAGE_BUFFER);
    EXPECT_EQ(TextOf(bodies.fields()), "count@0:U32");
    EXPECT_EQ(TextOf(bodies.element()), "at@0:F32x3 id@12:I16");
    EXPECT_THAT((std::array{bodies.array_offset(), bodies.array_stride(), bodies.array_length()}),
                ElementsAre(4, 16, 0));
    EXPECT_EQ(kernel.resources(1).block().array_length(), 256);
    EXPECT_EQ(kernel.resources(2).block().array_length(), 10);
    EXPECT_TRUE(kernel.specialized_arrays());
  }
}

TEST(LayoutTest, SpellsOutArraysThatNoOneStrideDescribes) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    struct Cell { vec3 corners[2]; float w[2]; };
    layout(binding = 0) buffer A { Cell cells[2]; float grid[2][3]; int last; };
    void main() { last = 1; })"));
  EXPECT_EQ(TextOf(kernel.resources(0).block().fields()),
            "cells.0.corners@0:F32x3*2/16 cells.1.corners@48:F32x3*2/16 cells.w@32:F32x2*2/48 "
            "grid@96:F32*6/4 last@120:I32");
}

TEST(LayoutTest, DescribesEveryKindOfImage) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    layout(binding = 0, rgba16f) uniform image3D a;
    layout(binding = 1) uniform isampler2DArray b;
    layout(binding = 2) uniform textureCube c;
    layout(binding = 3, r8ui) uniform uimageBuffer d;
    layout(binding = 4) uniform samplerBuffer e;
    layout(binding = 5) uniform sampler f;
    void main() {})"));
  std::vector<std::string> found;
  for (const v1::Resource& resource : kernel.resources()) {
    found.push_back(v1::Resource::Kind_Name(resource.kind()) + " " +
                    resource.image().ShortDebugString());
  }
  EXPECT_THAT(found,
              ElementsAre("STORAGE_IMAGE dimensions: 3 format: \"rgba16f\" sampled_type: F32",
                          "COMBINED_IMAGE_SAMPLER dimensions: 2 arrayed: true sampled_type: I32",
                          "SAMPLED_IMAGE dimensions: 2 cube: true sampled_type: F32",
                          "STORAGE_TEXEL_BUFFER dimensions: 1 format: \"r8ui\" sampled_type: U32",
                          "UNIFORM_TEXEL_BUFFER dimensions: 1 sampled_type: F32", "SAMPLER "));
}

TEST(LayoutTest, ATextureAndASamplerOnOneBindingAreCombined) {
  const v1::Kernel kernel = KernelOf(Hlsl(R"(
    Texture2D picture : register(t0);
    SamplerState how : register(s0);
    RWStructuredBuffer<float4> result : register(u1);
    [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
      result[id.x] = picture.SampleLevel(how, float2(0, 0), 0);
    })"));
  EXPECT_EQ(AccessOf(kernel), "picture:IN result:OUT");
  EXPECT_EQ(kernel.resources(0).kind(), v1::Resource::COMBINED_IMAGE_SAMPLER);
  EXPECT_THAT(kernel.resources(1).names(), ElementsAre("result"));
  EXPECT_TRUE(kernel.has_resizable());
}

TEST(LayoutTest, NamesWhatItCannotSupply) {
  const std::string out = "layout(binding = 1) buffer B { float x; };";
  EXPECT_THAT(Refusal(Glsl(out + R"(layout(binding = 0) uniform sampler2DMS many;
                void main() { x = texelFetch(many, ivec2(0), 0).x; })")),
              HasSubstr("binding 0.0 `many`: multisampled"));
  EXPECT_THAT(Refusal(Glsl(out + R"(layout(binding = 0) uniform sampler2DShadow depth;
                void main() { x = textureLod(depth, vec3(0), 0); })")),
              HasSubstr("shadow sampler"));
  EXPECT_THAT(
      Refusal(Glsl(out + "layout(binding = 1) uniform U { float y; }; void main() { x = y; }")),
      HasSubstr("both STORAGE_BUFFER and UNIFORM_BUFFER"));
}

TEST(LayoutTest, ListsConstantsWithTheirDefaults) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    layout(constant_id = 9) const float SLOPE = 0.5;
    layout(constant_id = 2) const bool ON = true;
    layout(constant_id = 3) const int SHIFT = -1;
    layout(binding = 0) buffer B { float x; };
    void main() { if (ON) x = SLOPE + SHIFT; })"));
  std::vector<std::string> found;
  for (const v1::Constant& constant : kernel.constants())
    found.push_back(constant.ShortDebugString());
  EXPECT_THAT(found, ElementsAre("id: 2 name: \"ON\" type: BOOL default_bits: 1",
                                 "id: 3 name: \"SHIFT\" type: I32 default_bits: 4294967295",
                                 "id: 9 name: \"SLOPE\" type: F32 default_bits: 1056964608"));
}

TEST(LayoutTest, AnArrayThatIsDeclaredLastButLiesFirstDoesNotEndItsBlock) {
  const auto module_with = [](const std::string& array) {
    return Glsl(
        "layout(binding = 0) buffer Data { layout(offset = 64) float b; layout(offset = 0) " +
        array + "; }; void main() { a[1] = b; }");
  };
  const v1::BlockLayout block = KernelOf(module_with("float a[4]")).resources(0).block();
  EXPECT_EQ(block.array_offset(), 68U);
  EXPECT_EQ(block.array_stride(), 0U);

  // As for a module that is newer than the validator.
  const Module unvalidated = Module::Parse(module_with("float a[]")).value();
  EXPECT_THAT(Analyze(unvalidated, *unvalidated.FindEntry("").value()).status().ToString(),
              testing::HasSubstr("overlaps another member"));
}

}  // namespace
}  // namespace wgtune::spirv
