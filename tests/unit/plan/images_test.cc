#include <vulkan/vulkan_core.h>

#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

v1::Kernel ImageKernel() {
  return GlslKernel(R"(
    layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(binding = 0, rgba8) uniform writeonly image2D canvas;
    layout(binding = 1) uniform sampler2DArray layers;
    layout(binding = 2) uniform utexture3D volume;
    layout(binding = 3) uniform sampler how;
    layout(binding = 4) uniform isamplerBuffer table;
    layout(binding = 5) uniform samplerCube sky;
    void main() {
      ivec2 p = ivec2(gl_GlobalInvocationID.xy);
      imageStore(canvas, p, textureLod(layers, vec3(p, 0), 0) + textureLod(usampler3D(volume, how), vec3(0), 0) +
                                texelFetch(table, p.x) + textureLod(sky, vec3(1), 0));
    })");
}

TEST(Images, TakeTheRangeAndADefaultFormat) {
  const Plan plan = PlanOf(ImageKernel(), "global: ['32', '16']");
  const worker::Memory& canvas = MemoryOf(plan, "canvas");
  EXPECT_THAT(canvas.image().extent(), ElementsAre(32, 16, 1));
  EXPECT_EQ(canvas.format(), VK_FORMAT_R8G8B8A8_UNORM);
  EXPECT_EQ(canvas.bytes(), 32 * 16 * 4);
  EXPECT_EQ(canvas.contents().random().max(), 256);
  EXPECT_THAT(plan.Buffers()[0].shape(), ElementsAre(16, 32, 4));
  EXPECT_EQ(MemoryOf(plan, "layers").format(), VK_FORMAT_R32G32B32A32_SFLOAT);
  EXPECT_EQ(MemoryOf(plan, "volume").format(), VK_FORMAT_R32G32B32A32_UINT);
  EXPECT_EQ(MemoryOf(plan, "table").bytes(), 32 * 16 * 16);
  EXPECT_EQ(MemoryOf(plan, "sky").image().layers(), 6);
  EXPECT_THAT(plan.workload().bindings(3).memories(), IsEmpty());
  EXPECT_THAT(plan.notes(),
              AllOf(Contains("Assumed args.canvas.extent = [32, 16], from the range."),
                    Contains("Assumed args.layers.format = \"rgba32f\".")));
}

TEST(Images, TakeExtentFormatAndSampler) {
  const Plan plan = PlanOf(
      ImageKernel(),
      "global: ['32', '16']" +
          Arg("layers", "extent: ['8', '4', '3'] format: 'rg16f' sampler { linear: true }") +
          Arg("how", "sampler { addressing: REPEAT }") + Arg("table", "count: '10' format: 'r8i'"));
  const worker::Memory& layers = MemoryOf(plan, "layers");
  EXPECT_THAT(layers.image().extent(), ElementsAre(8, 4, 1));
  EXPECT_EQ(layers.image().layers(), 3);
  EXPECT_EQ(layers.bytes(), 8 * 4 * 3 * 4);
  EXPECT_EQ(layers.layout().element(0).type(), v1::F16);
  EXPECT_THAT(plan.Buffers()[1].shape(), ElementsAre(3, 4, 8, 2));
  EXPECT_TRUE(plan.workload().bindings(1).sampler().linear());
  EXPECT_EQ(plan.workload().bindings(3).sampler().addressing(), v1::Sampler::REPEAT);
  EXPECT_EQ(MemoryOf(plan, "table").bytes(), 10);
}

TEST(Images, TakeAnOpenFormatFromTheirFile) {
  const Plan plan =
      PlanOf(ImageKernel(), "global: ['32', '16']" +
                                Arg("layers", "fill { data { sha256: 'a' bytes: 512 type: U8 } }"));
  EXPECT_EQ(MemoryOf(plan, "layers").format(), VK_FORMAT_R8_UNORM);
}

TEST(Images, RefuseMistakes) {
  const v1::Kernel kernel = ImageKernel();
  const auto refused = [&](const std::string& key, const std::string& body) {
    return Refused(kernel, "global: ['32', '16']" + Arg(key, body));
  };
  EXPECT_THAT(refused("canvas", "format: 'r32f'"),
              StartsWith("args.canvas.format: the module declares rgba8"));
  EXPECT_THAT(refused("canvas", "extent: '4'"), HasSubstr("takes 2 numbers, not 1"));
  EXPECT_THAT(refused("canvas", "extent: ['1 << 20', '1 << 20']"), HasSubstr("texels"));
  EXPECT_THAT(refused("canvas", "count: '4'"), HasSubstr("does not apply to an image"));
  EXPECT_THAT(refused("volume", "format: 'rgba8'"),
              HasSubstr("reads as u32; did you mean `rgba8ui`?"));
  EXPECT_THAT(refused("sky", "extent: ['4', '8']"), HasSubstr("square"));
  EXPECT_THAT(refused("how", "sampler { unnormalized: true addressing: REPEAT }"),
              StartsWith("args.how.sampler: "));
  EXPECT_THAT(refused("volume", "same_as: 'canvas'"), HasSubstr("different kinds"));
}

}  // namespace
}  // namespace wgtune::plan
