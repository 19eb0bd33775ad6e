#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kNonUniform = "-cl-std=CL2.0 -inline-entry-points";
constexpr const char* kScale = R"(
  kernel void scale(global const float* in, global int* ignored, global float* out, float by,
                    int n, double2 wide, uchar tiny) {
    size_t i = get_global_id(0);
    if (i < n && i < get_global_size(0)) out[i] = in[i] * by + (float)(wide.x * wide.y) + tiny;
  })";

TEST(OpenClTest, NamesArgumentsInEveryPlacement) {
  const std::string values = "by@0:F32 n@4:U32 wide@16:F64x2 tiny@32:U8";
  const v1::Kernel pushed = KernelOf(OpenCl(kScale, "-pod-pushconstant"));
  EXPECT_TRUE(pushed.opencl());
  EXPECT_EQ(AccessOf(pushed), "in:IN out:OUT");
  EXPECT_EQ(TextOf(pushed.push()), values);

  for (const bool uniform : {true, false}) {
    const v1::Kernel kernel =
        KernelOf(OpenCl(kScale, uniform ? "-pod-ubo" : "-cluster-pod-kernel-args=0"));
    std::string names;
    for (const v1::Resource& resource : kernel.resources()) {
      if (!resource.holds_arguments()) continue;
      names += TextOf(resource.block().fields()) + ";";
    }
    EXPECT_EQ(names, uniform ? values + ";" : "by@0:F32;n@0:U32;wide@0:F64x2;tiny@0:U8;");
    EXPECT_TRUE(kernel.push().empty());
  }
}

TEST(OpenClTest, RecoversTheTypesOfArgumentsPackedAsWords) {
  const v1::Kernel kernel = KernelOf(OpenCl(kScale, kNonUniform));
  EXPECT_EQ(TextOf(kernel.push()), "by@32:F32 n@36:U32 wide@48:F64x2 tiny@64:U8");
  const v1::Kernel told =
      KernelOf(OpenCl(kScale, std::string(kNonUniform) + " -cl-kernel-arg-info"));
  EXPECT_EQ(TextOf(told.push()), "by@32:F32 n@36:I32 wide@48:F64x2 tiny@64:U8");
  EXPECT_EQ(AccessOf(told), "in:IN ignored:UNUSED out:OUT");
  EXPECT_EQ(TextOf(told.resources(1).block().element()), "@0:I32");
}

TEST(OpenClTest, TheGlobalIdOfARegionIsSizeIndependent) {
  const v1::Kernel kernel = KernelOf(OpenCl(kScale, kNonUniform));
  EXPECT_EQ(kernel.size_dependence(), "");
  EXPECT_FALSE(kernel.has_resizable());
  EXPECT_TRUE(kernel.geometry().splittable());
  EXPECT_EQ(kernel.geometry().push().ShortDebugString(), "global_size: 0 region_offset: 16");
  EXPECT_FALSE(KernelOf(OpenCl(kScale)).geometry().splittable());
}

TEST(OpenClTest, KnowsWhichQueriesDependOnTheSize) {
  for (const std::string query :
       {"get_local_size", "get_enqueued_local_size", "get_group_id", "get_num_groups"}) {
    const v1::Kernel kernel = KernelOf(OpenCl(
        "kernel void k(global int* a) { a[get_global_id(0)] = " + query + "(1); }", kNonUniform));
    EXPECT_NE(kernel.size_dependence(), "") << query;
    EXPECT_EQ(kernel.reads_group_count(), query == "get_num_groups") << query;
  }
}

TEST(OpenClTest, GivesEachKernelItsOwnLocalMemoryAndRequiredSize) {
  const std::string module = OpenCl(R"(
    kernel void any(global float4* out, local float4* tile) {
      tile[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[0] = tile[1];
    }
    kernel __attribute__((reqd_work_group_size(8, 4, 1))) void fixed(global int* out) {
      out[get_global_id(0)] = 1;
    })",
                                    kNonUniform);
  const v1::Kernel any = KernelOf(module, "any");
  ASSERT_EQ(any.constants_size(), 4);
  EXPECT_EQ(any.constants(3).name(), "tile");
  EXPECT_EQ(any.constants(3).local_element_bytes(), 16);
  EXPECT_FALSE(any.geometry().required());

  const v1::Kernel fixed = KernelOf(module, "fixed");
  EXPECT_EQ(fixed.constants_size(), 3);
  EXPECT_EQ(fixed.shared_bytes(), 0);
  EXPECT_TRUE(fixed.geometry().required());
  EXPECT_FALSE(fixed.geometry().splittable());
  EXPECT_THAT(fixed.geometry().declared(), ElementsAre(8, 4, 1));
  EXPECT_THAT(fixed.geometry().size_ids(), ElementsAre(0, 1, 2));
}

TEST(OpenClTest, DescribesImagesSamplersAndConstantData) {
  const v1::Kernel kernel = KernelOf(OpenCl(R"(
    constant sampler_t kWrap = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    constant uint kTable[] = {1, 2};
    kernel void k(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
      int2 at = {get_global_id(0), kTable[get_global_id(1)]};
      write_imagef(out, at, read_imagef(in, how, at) + read_imagef(in, kWrap, (float2)0.5f));
    })",
                                            "-module-constants-in-storage-buffer"));
  ASSERT_EQ(AccessOf(kernel), ":IN in:IN how:IN out:OUT :IN");
  EXPECT_EQ(kernel.resources(0).literal_sampler().ShortDebugString(),
            "linear: true addressing: REPEAT");
  EXPECT_EQ(kernel.resources(1).kind(), v1::Resource::SAMPLED_IMAGE);
  EXPECT_FALSE(kernel.resources(2).has_literal_sampler());
  EXPECT_EQ(kernel.resources(3).kind(), v1::Resource::STORAGE_IMAGE);
  EXPECT_EQ(kernel.resources(4).constant_data(), std::string("\1\0\0\0\2\0\0\0", 8));
}

TEST(OpenClTest, AConstantPointerInAUniformBufferIsAnArray) {
  const v1::Kernel kernel = KernelOf(OpenCl(
      "kernel void k(constant float4* w, global float4* out) { out[0] = w[get_global_id(0)]; }",
      "-constant-args-ubo -inline-entry-points"));
  EXPECT_EQ(kernel.resources(0).kind(), v1::Resource::UNIFORM_BUFFER);
  EXPECT_EQ(TextOf(kernel.resources(0).block().element()), "@0:F32x4");
  EXPECT_EQ(kernel.resources(0).block().array_stride(), 16);
}

TEST(OpenClTest, PointerArgumentsAreAddressedBuffers) {
  for (const std::string flags : {"", "-pod-ubo", kNonUniform}) {
    const v1::Kernel kernel =
        KernelOf(OpenCl(R"(
      kernel void k(global const float* in, global int* ignored, global float* out, float by) {
        out[get_global_id(0)] = in[get_global_id(0)] * by;
      })",
                        "-arch=spir64 -physical-storage-buffers -cl-kernel-arg-info " + flags));
    SCOPED_TRACE(flags);
    for (const char* expected : {"in:IN", "out:OUT", "ignored:UNUSED"}) {
      EXPECT_THAT(AccessOf(kernel), HasSubstr(expected));
    }
    const v1::Resource& last = *kernel.resources().rbegin();
    EXPECT_EQ(last.kind(), v1::Resource::ADDRESSED_BUFFER);
    EXPECT_EQ(last.address().has_holder(), flags == "-pod-ubo");
  }
}

TEST(OpenClTest, ReadsOffsetsAndDimensionsGivenAsConstants) {
  const v1::Geometry geometry =
      KernelOf(OpenCl("kernel void k(global int* a) { a[get_global_id(0)] = get_work_dim(); }",
                      "-global-offset"))
          .geometry();
  EXPECT_EQ(geometry.global_offset_ids_size(), 3);
  EXPECT_TRUE(geometry.has_dimensions_id());
}

TEST(OpenClTest, RefusesByNameWhatNeedsAnOpenClRuntime) {
  EXPECT_THAT(Refusal(OpenCl("kernel void k(int n) { printf(\"%d\", n); }", "-enable-printf")),
              HasSubstr("printf"));
  EXPECT_THAT(Refusal(OpenCl("kernel void k(read_only image2d_t i, global int* a) {"
                             "  a[0] = get_image_channel_order(i); }")),
              HasSubstr("get_image_channel_order"));
  EXPECT_THAT(Refusal(OpenCl("kernel void k(global int* a) { a[0] = get_max_sub_group_size(); }",
                             std::string(kNonUniform) + " -spv-version=1.3")),
              HasSubstr("get_max_sub_group_size"));
}

// A kernel with an image at binding 0.0, whose reflection ends in `note`.
std::string WithNote(const std::string& note) {
  return Assemble(R"(
    OpCapability Shader OpExtension "SPV_KHR_non_semantic_info"
    %clspv = OpExtInstImport "NonSemantic.ClspvReflection.5"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "k" OpExecutionMode %main LocalSize 1 1 1
    %k = OpString "k" %wide = OpString "double16" %hex = OpString "0011223344"
    OpDecorate %image DescriptorSet 0 OpDecorate %image Binding 0
    %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
    %picture = OpTypeImage %uint 2D 0 0 0 2 R32ui %pointer = OpTypePointer UniformConstant %picture
    %image = OpVariable %pointer UniformConstant
    %n0 = OpConstant %uint 0 %n1 = OpConstant %uint 1 %n4 = OpConstant %uint 4
    %huge = OpConstant %uint 4294967292
    %main = OpFunction %void None %signature %start = OpLabel %used = OpLoad %picture %image
    OpReturn OpFunctionEnd
    %kernel = OpExtInst %void %clspv Kernel %main %k
    %info = OpExtInst %void %clspv ArgumentInfo %k %wide
    %note = OpExtInst %void %clspv )" +
                  note);
}

// The validator does not look at these numbers, and the daemon and the GPU write where they say.
TEST(OpenClTest, RefusesReflectionThatPointsOutsideItsMemory) {
  EXPECT_EQ(KernelOf(WithNote("ArgumentPodPushConstant %kernel %n0 %n4 %n4")).push_bytes(), 8U);
  for (const char* note : {
           "ArgumentPodPushConstant %kernel %n0 %huge %n4",
           "ArgumentPodPushConstant %kernel %n0 %n0 %n4 %info",
           "ArgumentPodUniform %kernel %n0 %n0 %n1 %huge %n4",
           "ArgumentPodStorageBuffer %kernel %n0 %n0 %n1 %n0 %n4 %info",
           "ArgumentPodUniform %kernel %n0 %n0 %n0 %n0 %n4",
           "ArgumentPointerPushConstant %kernel %n0 %n0 %n4",
           "ArgumentPointerUniform %kernel %n0 %n0 %n1 %huge %n4",
           "PushConstantGlobalSize %n0 %n4",
           "ConstantDataStorageBuffer %n0 %n0 %hex",
       }) {
    EXPECT_THAT(Refusal(WithNote(note)), HasSubstr("its OpenCL reflection")) << note;
  }
}

}  // namespace
}  // namespace wgtune::spirv
