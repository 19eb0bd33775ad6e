// Habits of the kernels that libraries and engines ship, each on a small kernel and from a job
// file.

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "kernel/launch/candidate.h"
#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class ShippedKernels : public ::testing::Test {
 protected:
  // Optimised, and so without names, as modules are shipped.
  v1::Job TuneShipped(const std::string& glsl, const std::string& job_text) {
    daemon_.folder().Write("kernel.spv", CompileGlsl(glsl, {"-O"}));
    return TuneFile(daemon_.folder().Write("job.toml", "kernel = 'kernel.spv'\n" + job_text));
  }

  v1::Job TuneFile(const std::filesystem::path& path) {
    const Finished finished =
        RunProgram({ProgramPath("wgtune"), "tune", path, "--exhaustive", "--json"},
                   {.environment = daemon_.ClientEnvironment()});
    v1::Job job;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(finished.out, &job).ok())
        << finished.err;
    return job;
  }

  // The candidates that gave the reference's output. A loaded host may leave the race undecided.
  static std::vector<std::string> RightOnes(const v1::Job& job) {
    EXPECT_THAT(job.state(), AnyOf(v1::Job::DONE, v1::Job::INCONCLUSIVE)) << job.error();
    std::vector<std::string> labels;
    for (const v1::Candidate& candidate : job.candidates()) {
      if (::testing::Value(candidate.status(), AnyOf(v1::Candidate::BEST, v1::Candidate::TIED,
                                                     v1::Candidate::MEASURED))) {
        labels.push_back(LabelOf(candidate));
      }
    }
    return labels;
  }

  Daemon daemon_;
};

TEST_F(ShippedKernels, ASizeThatTheHostPatchesInIsNamedAsTheBaseline) {
  const v1::Job job = TuneShipped(R"(#version 450
    #extension GL_EXT_shader_16bit_storage : require
    layout(constant_id = 0) const uint known_count = 0;
    layout(binding = 0) buffer Data { f16vec4 data[]; };
    layout(push_constant) uniform Push { uint count; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i < (known_count != 0 ? known_count : count)) data[i] = f16vec4(abs(vec4(data[i])));
    })",
                                  R"(
    global = [1000]
    guarded = true
    baseline = { local = [32] }
    args."0.0".count = 1000
    constants."id:0" = 1000
    space.local_x = [32, 48, 256])");
  EXPECT_THAT(job.baseline().local(), ElementsAre(32, 1, 1));
  EXPECT_THAT(RightOnes(job), UnorderedElementsAre("32x1x1", "48x1x1", "256x1x1"));
}

TEST_F(ShippedKernels, AStrideThatSharesTheSizesConstantOutlivesTheRewrite) {
  const v1::Job job = TuneShipped(R"(#version 450
    const uint lanes = 64;
    layout(local_size_x = lanes) in;
    layout(binding = 0) writeonly buffer Dst { uint dst[]; };
    void main() {
      uint i = gl_GlobalInvocationID.y * 256 + gl_GlobalInvocationID.x;
      for (uint step = 0; step < 4; step++, i += lanes) dst[i] = i;
    })",
                                  R"(
    global = [64, 8]
    args."0.0".count = 2048
    space.local = [[16, 1], [32, 4], [64, 1]])");
  EXPECT_THAT(RightOnes(job), UnorderedElementsAre("16x1x1", "32x4x1", "64x1x1"));
}

TEST_F(ShippedKernels, TheAdviceInARefusalLeavesOtherConstantsAlone) {
  const std::string hard_coded = "layout(local_size_x = 64) in;";
  const std::string source = "#version 450\n" + hard_coded + R"(
    layout(constant_id = 0) const uint capacity = 128;
    layout(binding = 0) writeonly buffer Dst { uint dst[]; };
    shared uint staged[capacity];
    void main() {
      staged[gl_LocalInvocationID.x] = gl_GlobalInvocationID.x;
      barrier();
      dst[gl_GlobalInvocationID.x] = staged[gl_LocalInvocationID.x] + capacity;
    })";
  const std::string job = "global = [256]\nargs.'0.0'.count = 256\n";
  const std::string advice = "layout(local_size_x_id = 1) in;";
  EXPECT_THAT(TuneShipped(source, job).error(), HasSubstr(advice));

  const v1::Job followed = TuneShipped(absl::StrReplaceAll(source, {{hard_coded, advice}}),
                                       job + "baseline.local = [64]\nspace.local_x = [32, 64]");
  EXPECT_THAT(RightOnes(followed), UnorderedElementsAre("32x1x1", "64x1x1"));
}

TEST_F(ShippedKernels, TilesWithoutNamesAreTunedByIdWithinSharedMemory) {
  const v1::Job job = TuneShipped(ReadFile(SourcePath("examples/tiled_transpose.comp")), R"(
    groups = ["128 / id:2", "128 / id:2"]
    baseline = { local = [8, 8], "id:2" = 16 }
    args."0.0".count = 16384
    args."0.1".count = 16384
    push."@0" = 128
    space = { local = [[8, 8]], "id:2" = [4, 16, 32, 128], where = ["local_x <= id:2"] })");
  EXPECT_THAT(RightOnes(job), UnorderedElementsAre("8x8x1 id:2=16", "8x8x1 id:2=32"));
  ASSERT_EQ(job.candidates_size(), 3);
  EXPECT_THAT(job.candidates(2).reason(), HasSubstr("shared memory"));
}

TEST_F(ShippedKernels, EveryCandidateOfTheExamplesIsRight) {
  for (const std::string name : {"blur", "tiled_transpose", "saxpy"}) {
    const v1::Job job = TuneFile(SourcePath("examples/" + name + ".toml"));
    EXPECT_GT(job.candidates_size(), 10) << name;
    EXPECT_THAT(RightOnes(job), ::testing::SizeIs(job.candidates_size())) << name;
  }
}

}  // namespace
}  // namespace wgtune::e2e
