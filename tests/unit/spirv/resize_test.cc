#include <fmt/format.h>

#include <random>
#include <spirv-tools/libspirv.hpp>

#include "kernel/digest/sha256.h"
#include "kernel/launch/module_index.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

bool IsValidForVulkan(const std::string& module) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  tools.SetMessageConsumer([](auto, auto, auto, const char* message) { ADD_FAILURE() << message; });
  const Module parsed = Module::Parse(module).value();
  return tools.Validate(parsed.words().data(), parsed.words().size());
}

// Every instruction that defines an id, and all code.
std::set<std::vector<uint32_t>> SubstanceOf(const std::string& module) {
  const Module parsed = Module::Parse(module).value();
  std::set<std::vector<uint32_t>> substance;
  for (const Instruction& instruction : parsed.instructions()) {
    if (instruction.id != 0 || &instruction >= parsed.globals().data() + parsed.globals().size()) {
      substance.emplace(instruction.words.begin(), instruction.words.end());
    }
  }
  return substance;
}

std::string RandomResizableKernel(std::mt19937& random) {
  const auto pick = [&](std::vector<std::string> choices) {
    return choices[random() % choices.size()];
  };
  const std::string x = pick({"local_size_x = 64", "local_size_x = 3", "local_size_x_id = 0"});
  const std::string y = pick({"local_size_y = 1", "local_size_y = 4", "local_size_y_id = 0"});
  const bool fixed = (x + y).find("_id") == std::string::npos;
  const std::string value = pick(
      {"K", "uint(sin(float(i)))", fixed ? "gl_WorkGroupSize[i % 3] + gl_WorkGroupSize.x" : "7"});
  const std::string source =
      fmt::format(R"(
    layout({}, {}) in;
    layout(constant_id = {}) const uint K = 64;
    layout(binding = 0) buffer B {{ uint v[]; }};
    void main() {{ uint i = {}; for (int n = 0; n < 64; ++n) v[i] += {}; }})",
                  x, y, pick({"1", "2046"}), pick({"gl_GlobalInvocationID.x", "0"}), value);
  return Glsl(source, "--target-env=vulkan1." + pick({"1", "2", "3"}) + pick({"", " -O", " -g"}));
}

TEST(ResizeTest, RewrittenModulesValidateAndOnlyGainConstants) {
  std::mt19937 random(2);
  for (int round = 0; round < 40; ++round) {
    const std::string module = RandomResizableKernel(random);
    SCOPED_TRACE(round);
    const auto [kernel, rewritten] = Reflect(module, "").value();
    ASSERT_TRUE(kernel.has_resizable()) << kernel.size_dependence();
    EXPECT_TRUE(IsValidForVulkan(rewritten));
    EXPECT_EQ(kernel.resizable().module_sha256(), Sha256(rewritten));
    EXPECT_EQ(Reflect(module, "")->resizable_module, rewritten);
    EXPECT_TRUE(std::ranges::includes(SubstanceOf(rewritten), SubstanceOf(module)));

    const v1::Kernel again = KernelOf(rewritten);
    EXPECT_THAT(again.geometry().declared(), ElementsAreArray(kernel.geometry().declared()));
    EXPECT_THAT(again.geometry().size_ids(),
                ElementsAreArray(kernel.resizable().geometry().size_ids()));
    EXPECT_EQ(again.constants_size(), kernel.constants_size() + 3);
    EXPECT_EQ(again.size_dependence(), "");
    EXPECT_FALSE(again.has_resizable());
    EXPECT_FALSE(again.local_size_id());
  }
}

TEST(ResizeTest, KeepsOneEntryPointAndAvoidsTakenIds) {
  const std::string module = Assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %free "free"
    OpEntryPoint GLCompute %tied "tied"
    OpExecutionMode %free LocalSize 8 4 2
    OpExecutionMode %tied LocalSize 64 1 1
    OpDecorate %taken SpecId 10001
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %int = OpTypeInt 32 1
    %taken = OpSpecConstant %int 1  %group = OpConstant %int 2  %none = OpConstant %int 0
    %free = OpFunction %void None %fn  %a = OpLabel  OpReturn  OpFunctionEnd
    %tied = OpFunction %void None %fn  %b = OpLabel
    OpControlBarrier %group %group %none  OpReturn  OpFunctionEnd)");
  EXPECT_FALSE(KernelOf(module, "tied").has_resizable());
  const std::string rewritten = Reflect(module, "free").value().resizable_module;
  EXPECT_TRUE(IsValidForVulkan(rewritten));
  const v1::Kernel kernel = KernelOf(rewritten);
  EXPECT_THAT(kernel.entries(), ElementsAre("free"));
  EXPECT_THAT(kernel.geometry().declared(), ElementsAre(8, 4, 2));
  EXPECT_THAT(kernel.geometry().size_ids(), ElementsAre(10000, 10002, 10003));
}

}  // namespace
}  // namespace wgtune::spirv
