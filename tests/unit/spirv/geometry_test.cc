#include "kernel/launch/module_geometry.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(GeometryTest, ReadsAHardCodedSize) {
  const auto geometry =
      GeometryOf(Glsl("layout(local_size_x = 16, local_size_y = 8) in; void main() {}"), "")
          .value();
  EXPECT_THAT(geometry.declared(), ElementsAre(16, 8, 1));
  EXPECT_THAT(geometry.size_ids(), ElementsAre(-1, -1, -1));
  EXPECT_FALSE(geometry.splittable());
}

TEST(GeometryTest, ReadsSizeIdsInBothEncodings) {
  for (const std::string version : {"1.1", "1.3"}) {
    const v1::Kernel kernel = KernelOf(Glsl(
        "layout(local_size_x = 32, local_size_x_id = 253, local_size_y = 2, local_size_z_id = 7) "
        "in; void main() {}",
        "--target-env=vulkan" + version));
    EXPECT_THAT(kernel.geometry().declared(), ElementsAre(32, 2, 1));
    EXPECT_THAT(kernel.geometry().size_ids(), ElementsAre(253, -1, 7));
    EXPECT_EQ(kernel.local_size_id(), version == "1.3");
  }
}

TEST(GeometryTest, TakesTheDefaultOfANamedConstantWithTheSameId) {
  const v1::Kernel kernel = KernelOf(Glsl(R"(
    layout(constant_id = 0) const uint BLOCK = 32;
    layout(local_size_x_id = 0, local_size_y_id = 0) in;
    shared float tile[BLOCK];
    void main() { tile[0] = 1; })"));
  EXPECT_THAT(kernel.geometry().declared(), ElementsAre(32, 32, 1));
  EXPECT_THAT(kernel.geometry().size_ids(), ElementsAre(0, 0, -1));
  ASSERT_EQ(kernel.constants_size(), 1);
  EXPECT_EQ(kernel.constants(0).name(), "BLOCK");
  EXPECT_EQ(kernel.constants(0).default_bits(), 32);
}

TEST(GeometryTest, TheBuiltInOverridesLocalSizeAndMayBeComputed) {
  const v1::Kernel kernel = KernelOf(Assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 2 2 2
    OpDecorate %waves SpecId 4
    OpDecorate %size BuiltIn WorkgroupSize
    %void = OpTypeVoid  %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0  %uvec3 = OpTypeVector %uint 3
    %1 = OpConstant %uint 1  %32 = OpConstant %uint 32
    %waves = OpSpecConstant %uint 3
    %x = OpSpecConstantOp %uint IMul %waves %32
    %size = OpSpecConstantComposite %uvec3 %x %waves %1
    %main = OpFunction %void None %fn  %start = OpLabel  OpReturn  OpFunctionEnd)"));
  EXPECT_THAT(kernel.geometry().declared(), ElementsAre(96, 3, 1));
  EXPECT_THAT(kernel.geometry().size_ids(), ElementsAre(-1, -1, -1));
  EXPECT_THAT(kernel.geometry().size_input_ids(), ElementsAre(4));
  EXPECT_THAT(kernel.resizable().geometry().declared(), ElementsAre(96, 3, 1));
  EXPECT_TRUE(kernel.resizable().geometry().size_input_ids().empty());
}

TEST(GeometryTest, AsksWhichEntryPointIsMeant) {
  const std::string module = OpenCl(
      "kernel void one(global int* a) { a[0] = 1; } kernel void two(global int* a) { a[0] = 2; }");
  EXPECT_THAT(GeometryOf(module, "").status().ToString(), HasSubstr("one of: one, two"));
  EXPECT_THAT(GeometryOf(module, "three").status().ToString(), HasSubstr("`three`"));
  EXPECT_THAT(GeometryOf(module, "two").value().size_ids(), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace wgtune::spirv
