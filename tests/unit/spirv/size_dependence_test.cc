#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::HasSubstr;

v1::Kernel KernelWith(const std::string& size, const std::string& body,
                      const std::string& flags = "--target-env=vulkan1.1") {
  return KernelOf(Glsl("layout(" + size + R"() in;
    layout(constant_id = 5) const uint TWIN = 64;
    layout(binding = 0) buffer B { uint v[]; };
    shared uint tile[8];
    void Step() { uint i = gl_GlobalInvocationID.x; )" +
                           body + R"( }
    void main() { Step(); })",
                       flags));
}

TEST(SizeDependenceTest, NamesWhatTiesAKernelToItsSize) {
  const std::pair<const char*, const char*> cases[] = {
      {"v[i] = gl_LocalInvocationID.x;", "gl_LocalInvocationID"},
      {"v[i] = gl_LocalInvocationIndex;", "gl_LocalInvocationIndex"},
      {"v[gl_WorkGroupID.x] = 1;", "gl_WorkGroupID"},
      {"v[i + gl_NumWorkGroups.x * gl_WorkGroupSize.x] = 1;", "gl_NumWorkGroups"},
      {"v[i] = gl_SubgroupInvocationID;", "gl_SubgroupInvocationID"},
      {"tile[0] = i;", "uses shared memory (`tile`)"},
      {"barrier();", "OpControlBarrier in `Step` is a barrier"},
      {"v[i] = subgroupAdd(i);", "is a subgroup operation"},
      {"atomicAdd(v[0], 1, gl_ScopeWorkgroup, 0, 0);", "atomic only within its workgroup"},
  };
  for (const auto& [body, cause] : cases) {
    const v1::Kernel kernel = KernelWith("local_size_x = 64", body);
    EXPECT_THAT(kernel.size_dependence(), HasSubstr(cause));
    EXPECT_FALSE(kernel.has_resizable()) << body;
    EXPECT_EQ(kernel.reads_group_count(), std::string(cause) == "gl_NumWorkGroups") << body;
  }
}

TEST(SizeDependenceTest, FindsEveryUseOfASizeConstant) {
  for (const std::string version : {"1.1", "1.3"}) {
    for (const char* body :
         {"v[i] = gl_WorkGroupSize.x;", "v[i] = TWIN * 2;", "v[i] = gl_WorkGroupSize[i];",
          "uint a[TWIN]; a[i] = 1; v[i] = a[0];"}) {
      const v1::Kernel kernel =
          KernelWith("local_size_x_id = 5", body, "--target-env=vulkan" + version);
      EXPECT_THAT(kernel.size_dependence(), HasSubstr("workgroup size (constant id 5)")) << body;
    }
  }
}

TEST(SizeDependenceTest, AcceptsWhatAnySizeComputesAlike) {
  for (const char* body :
       {"v[i] = i * TWIN;", "atomicAdd(v[0], 1);", "v[i] = gl_WorkGroupSize[i];"}) {
    const v1::Kernel kernel = KernelWith("local_size_x = 64", body, "--target-env=vulkan1.1 -g");
    EXPECT_EQ(kernel.size_dependence(), "") << body;
    EXPECT_EQ(kernel.shared_bytes(), 0);
    EXPECT_TRUE(kernel.has_resizable()) << body;
  }
}

TEST(SizeDependenceTest, GivesTheLineWhereTheModuleHasIt) {
  const v1::Kernel kernel =
      KernelOf(Glsl("void main() {\n#line 42\nbarrier();\n}", "--target-env=vulkan1.1 -g"));
  EXPECT_EQ(kernel.size_dependence(), "OpControlBarrier in `main`, line 42 is a barrier");
}

}  // namespace
}  // namespace wgtune::spirv
