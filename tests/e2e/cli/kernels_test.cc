#include <absl/strings/str_replace.h>

#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr char kEveryResource[] = R"(#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 4) const int taps = -3;
layout(binding = 0) uniform sampler2D src;
layout(binding = 1, rgba8) uniform writeonly image2D dst;
layout(binding = 2) uniform Params { uint width; uint height; vec4 tint; };
layout(set = 1, binding = 0) readonly buffer Weights { float bias; float weights[]; };
layout(push_constant) uniform Push { mat2 turn; };
void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  if (p.x > width || p.y > height) return;
  vec4 color = textureLod(src, turn * vec2(p) / 64.0, 0.0) * tint;
  imageStore(dst, p, color * (weights[p.x] + bias + taps));
}
)";

constexpr char kOpenClKernel[] = R"(
constant float table[2] = {0.5f, 2.0f};
kernel void other(global int* a) { a[get_global_id(0)] = 1; }
kernel void stage(global const float* src, global float* dst, local float* tile, float gain, int n) {
  int i = get_global_id(0);
  tile[get_local_id(0)] = src[i] * table[i & 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) dst[i] = tile[get_local_id(0)] * gain;
}
)";

class CliKernelTest : public CliTest {
 protected:
  // Tunes the job file that `init` prints, with only its sizes changed.
  Finished TuneFromInit(const Words& init, const Words& sizes) {
    folder_.Write("new.toml", Output(init));
    Words tune = {"tune", "new.toml", "--evaluations", "3"};
    for (const std::string& size : sizes) tune.insert(tune.end(), {"--size", size});
    return Wgtune(tune);
  }
};

TEST_F(CliKernelTest, InspectShowsWhatAKernelNeeds) {
  folder_.Write("all.comp", kEveryResource);
  EXPECT_THAT(Output({"inspect", "all.comp"}),
              AllOf(ContainsRegex("workgroup size +8x8x1\n +can be tuned"),
                    ContainsRegex("0.1 +dst +storage image +out +2D rgba8"),
                    ContainsRegex("1.0 .* storage buffer +in +4 bytes, then f32\\[\\]"),
                    ContainsRegex("turn +f32x2\\[2\\]"), ContainsRegex("4 +taps +i32 +-3")));
  EXPECT_EQ(Json<v1::Kernel>(Output({"inspect", "scale.toml", "--json"})).resources_size(), 2);
}

TEST_F(CliKernelTest, InspectSaysWhatPreventsTuning) {
  folder_.Write("fixed.comp",
                absl::StrReplaceAll(kScaleKernel,
                                    {{"_id = 0", " = 8"}, {"main() {", "main() { barrier();"}}));
  EXPECT_THAT(Output({"inspect", "fixed.comp"}),
              AllOf(HasSubstr("cannot be tuned"), ContainsRegex("[bB]arrier"),
                    HasSubstr("local_size_x_id")));
}

TEST_F(CliKernelTest, InitPrintsAJobThatRuns) {
  folder_.Write("a \"b\".comp", kEveryResource);
  EXPECT_THAT(TuneFromInit({"init", "a \"b\".comp"}, {"width=64", "height=32"}), Exits(0));
}

TEST_F(CliKernelTest, InitNeedsNoNames) {
  folder_.Write("bare.spv", CompileGlsl(kEveryResource, {"-O"}));
  EXPECT_THAT(TuneFromInit({"init", "bare.spv"}, {"width=64", "height=32"}), Exits(0));
  EXPECT_THAT(ReadFile(folder_ / "new.toml"), AllOf(HasSubstr("\"1.0\""), HasSubstr("\"@0\"")));
}

TEST_F(CliKernelTest, InitKnowsOpenClArguments) {
  folder_.Write("stage.cl", kOpenClKernel);
  EXPECT_THAT(Wgtune({"init", "stage.cl"}), Exits(2, "stage"));
  EXPECT_THAT(TuneFromInit({"init", "stage.cl", "--entry", "stage"}, {"n=1003"}), Exits(0));
}

TEST_F(CliKernelTest, RunWritesOutputsWithOrWithoutAPin) {
  std::vector<float> values(32768);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  folder_.Write("in.npy", NpyOf(values));
  for (float& value : values) value *= 2;

  EXPECT_THAT(Output({"run", "scale.toml", "--in", "0.0=in.npy", "--out", "dst=a.npy"}),
              HasSubstr("with the baseline"));
  EXPECT_TRUE(ReadFile(folder_ / "a.npy") == NpyOf(values));

  Output({"tune", "scale.toml"});
  const auto reply = Json<v1::DispatchReply>(
      Output({"run", "scale.toml", "--in", "src=in.npy", "--out", "0.1=b.raw", "--json"}));
  EXPECT_EQ(reply.look_up().source(), v1::LookUpReply::PIN);
  EXPECT_GT(reply.time_us(), 0);
  EXPECT_TRUE(ReadFile(folder_ / "b.raw") == NpyOf(values).substr(128));
  EXPECT_EQ(Output({"run", "scale.toml", "--out", "dst=/dev/stdout"}).size(), 4 * values.size());
}

TEST_F(CliKernelTest, AFailedRunKeepsTheOldOutput) {
  folder_.Write("out.npy", "precious");
  folder_.Write("short.npy", NpyOf({1, 2}));
  EXPECT_THAT(Wgtune({"run", "scale.toml", "--out", "dts=out.npy"}), Exits(2, "did you mean"));
  EXPECT_THAT(Wgtune({"run", "scale.toml", "--in", "src=short.npy", "--out", "dst=out.npy"}),
              Exits(2, "src"));
  EXPECT_THAT(Wgtune({"run", "scale.toml", "--out", "dst=gone/out.npy"}), Exits(2, "No such file"));
  EXPECT_EQ(ReadFile(folder_ / "out.npy"), "precious");
}

}  // namespace
}  // namespace wgtune::e2e
