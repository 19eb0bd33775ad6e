#include <fmt/format.h>

#include <cstring>
#include <random>

#include "kernel/launch/module_index.h"
#include "server/spirv/specialize.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::HasSubstr;

const std::string& BusyModule() {
  static const std::string module = Glsl(R"(
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int N = 4;
    struct Item { mat3 m; float w[N]; };
    layout(buffer_reference) buffer Far { float v[]; };
    layout(push_constant) uniform P { Far far; uint n; } p;
    layout(binding = 0) buffer Items { uint count; Item items[]; };
    layout(binding = 1, r32f) uniform image2D picture;
    float Weigh(uint i) { return items[i].w[1] + imageLoad(picture, ivec2(i)).x; }
    void main() { p.far.v[gl_GlobalInvocationID.x] = Weigh(p.n); })");
  return module;
}

std::string BytesOf(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * 4};
}

TEST(ValidateTest, NamesWhatIsNotSpirv) {
  EXPECT_THAT(Refusal(""), HasSubstr("not a SPIR-V module"));
  EXPECT_THAT(Refusal("#version 450\nvoid main() {}\n"), HasSubstr("not a SPIR-V module"));
  std::string swapped = BusyModule();
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_THAT(Refusal(swapped), HasSubstr("byte-swapped"));
}

TEST(ValidateTest, RefusesEveryTruncation) {
  const std::string& module = BusyModule();
  ASSERT_EQ(Refusal(module), "");
  for (size_t size = 4; size < module.size(); ++size) {
    ASSERT_THAT(Refusal(module.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

TEST(ValidateTest, RefusesAGraphicsShader) {
  EXPECT_THAT(Refusal(Glsl("void main() {}", "-fshader-stage=vertex")),
              HasSubstr("no Vulkan compute entry point"));
}

constexpr const char* kNewerTemplate = R"(
    OpCapability Shader
    {}
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 32 1 1
    {}
    OpDecorate %array ArrayStride 4  OpMemberDecorate %block 0 Offset 0  OpDecorate %block Block
    OpDecorate %a DescriptorSet 0  OpDecorate %a Binding 0
    OpDecorate %b DescriptorSet 0  OpDecorate %b Binding 1
    OpDecorate %c DescriptorSet 0  OpDecorate %c Binding 2
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0  %n = OpConstant %uint 16
    %array = OpTypeRuntimeArray %uint  %block = OpTypeStruct %array
    %to_block = OpTypePointer StorageBuffer %block  %to_uint = OpTypePointer StorageBuffer %uint
    %a = OpVariable %to_block StorageBuffer  %b = OpVariable %to_block StorageBuffer
    %c = OpVariable %to_block StorageBuffer
    {}
    %1 = OpFunction %void None %fn  %start = OpLabel
    %pa = OpAccessChain %to_uint %a %zero %zero  %pb = OpAccessChain %to_uint %b %zero %zero
    %pc = OpAccessChain %to_uint %c %zero %zero
    {}
    OpReturn  OpFunctionEnd)";

// The assembler takes "!number" for words that it has no name for.
std::string ModuleWith(const std::string& imports, const std::string& source,
                       const std::string& types, const std::string& code) {
  return Assemble(fmt::format(kNewerTemplate, imports, source, types, code));
}

TEST(ValidateTest, GivesTheValidatorsReason) {
  for (const char* imports : {"", "OpExtension \"SPV_KHR_8bit_storage\""}) {
    EXPECT_THAT(Refusal(ModuleWith(imports, "", "", "OpStore %zero %zero")),
                HasSubstr("is not a logical pointer"));
  }
}

TEST(ValidateTest, AcceptsANewerSourceLanguageAndStillValidates) {
  const std::string slang = "OpSource !11 1";
  EXPECT_EQ(Refusal(ModuleWith("", slang, "", "OpStore %pa %zero")), "");
  EXPECT_NE(Refusal(ModuleWith("", slang, "", "OpStore %zero %zero")), "");
}

TEST(ValidateTest, AcceptsANewerRevisionOfClspvsReflection) {
  std::string module = OpenCl("kernel void k(global int* out) { out[0] = 1; }");
  const std::string name = "NonSemantic.ClspvReflection.";
  module[module.find(name) + name.size()] = '9';
  EXPECT_EQ(AccessOf(KernelOf(module)), "out:OUT");
}

TEST(ValidateTest, UnderstandsKhrCooperativeMatricesAndDistrustsUnknownInstructions) {
  // OpNop ends the list of raw words before it.
  const std::string type = "!0x00071168 %matrix %uint %n %n %n %zero OpNop";
  const std::string code = R"(OpNop
      !0x00061169 %matrix %loaded %pa %zero %n OpNop
      !0x0005116A %pb %loaded %zero %n OpNop
      !0x00027FFF %pc OpNop)";
  const v1::Kernel kernel = KernelOf(ModuleWith(
      "OpCapability !6022 OpExtension \"SPV_KHR_cooperative_matrix\" OpExtension \"SPV_X_future\"",
      "", "OpNop " + type, code));
  EXPECT_EQ(AccessOf(kernel), ":IN :OUT :IN_OUT");
  EXPECT_THAT(kernel.size_dependence(), HasSubstr("cooperative matrix"));
  EXPECT_THAT(kernel.capabilities(), testing::Contains(6022));
  // Without an extension to explain it, an unknown instruction is damage.
  EXPECT_NE(Refusal(ModuleWith("", "", "", "OpNop !0x00027FFF %pc OpNop")), "");
}

// A module that declares an unknown extension gets past the validator, so all of the analysis must
// be safe on anything. The sanitizers give this test most of its force.
TEST(ValidateTest, SurvivesDamageThatNoValidatorSees) {
  std::mt19937 random(1);
  int understood = 0;
  int refused = 0;
  for (const std::string& module :
       {BusyModule(),
        OpenCl(R"(constant int kTable[] = {1, 2};
          kernel void k(global float* a, float2 s, local int* t) {
            t[get_local_id(0)] = 1; a[get_global_id(0)] = s.x + t[0] + kTable[t[1]]; })",
               "-cl-arm-non-uniform-work-group-size -module-constants-in-storage-buffer")}) {
    std::vector<uint32_t> clean(module.size() / 4);
    std::memcpy(clean.data(), module.data(), module.size());
    clean.insert(clean.begin() + 5, {2U << spv::WordCountShift | spv::OpExtension, 'X'});
    for (int round = 0; round < 1500; ++round) {
      std::vector<uint32_t> words = clean;
      for (int i = 0; i < 3; ++i) {
        uint32_t& word = words[7 + random() % (words.size() - 7)];
        word = random() % 4 == 0 ? word ^ 1U << random() % 32
                                 : (word & 0xFFFF0000) | random() % clean[3];
      }
      const auto reflection = Reflect(BytesOf(words), "");
      ASSERT_TRUE(reflection.ok() || absl::IsInvalidArgument(reflection.status()));
      ++(reflection.ok() ? understood : refused);
      if (!reflection.ok()) continue;
      ASSERT_TRUE(v1::Kernel().ParseFromString(reflection->kernel.SerializeAsString()));
      Specializer::Of(BytesOf(words)).value().SharedBytesOf({}).IgnoreError();
    }
  }
  EXPECT_GT(understood, 100);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace wgtune::spirv
