// What is tuned beyond the shape, and sizes that the module hard-codes.

#include "tests/e2e/job_file/job_file_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Spaces = JobFileTest;

// Sums each row of 128, in as much shared memory as `lanes` times `spread` asks for.
constexpr const char* kRowSums = R"(
  layout(local_size_x_id = 0) in;
  layout(constant_id = 0) const uint lanes = 32;
  layout(constant_id = 1) const uint spread = 1;
  layout(binding = 0) readonly buffer Src { uint src[]; };
  layout(binding = 1) writeonly buffer Sums { uint sums[]; };
  shared uint partial[lanes * spread];
  void main() {
    uint lane = gl_LocalInvocationID.x, sum = 0;
    for (uint i = lane; i < 128; i += lanes) sum += src[gl_WorkGroupID.x * 128 + i];
    partial[lane * spread] = sum;
    barrier();
    if (lane != 0) return;
    for (uint i = 1; i < lanes; ++i) sum += partial[i * spread];
    sums[gl_WorkGroupID.x] = sum;
  })";

TEST_F(Spaces, SharedMemoryIsPrunedAgainstTheLimit) {
  Glsl(kRowSums);
  Array<uint32_t>("sums.bin", 10, [](size_t row) { return row * 128 * 128 + 127 * 64; });
  const v1::Job job = Tune(R"(
    groups = [10]
    baseline.lanes = 32
    args.src = { count = 1280, fill = "iota" }
    args.sums.expect = "sums.bin"
    [space]
    lanes = [32, 128]
    spread = [1, 128])");
  EXPECT_THAT(Right(job),
              UnorderedElementsAre("32x1x1 spread=1", "32x1x1 spread=128", "128x1x1 spread=1"));
  EXPECT_THAT(WithStatus(job, v1::Candidate::ILLEGAL), ElementsAre("128x1x1 spread=128"));
  EXPECT_THAT(job.candidates(),
              Contains(testing::Property(&v1::Candidate::reason, HasSubstr("shared memory"))));
}

TEST_F(Spaces, GroupsValuesAndScratchFollowTheCandidate) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const uint each = 1;
    layout(constant_id = 2) const float gain = 1;
    layout(binding = 0) uniform Params { uint per_group; };
    layout(binding = 1) writeonly buffer Dst { float dst[]; };
    layout(binding = 2) writeonly buffer Seen { uint seen[]; };
    layout(push_constant) uniform Push { uint n, step; };
    void main() {
      seen[gl_WorkGroupID.x] = 1;
      for (uint k = 0; k < each; ++k) {
        uint i = gl_WorkGroupID.x * per_group + k * step + gl_LocalInvocationID.x;
        if (i < n) dst[i] = i * gain;
      }
    })");
  Array<float>("dst.bin", 1000, [](size_t i) { return i * 2.5; });
  const v1::Job job = Tune(R"toml(
    sizes.n = 1000
    groups = ["ceil_div(n, local_x * each)"]
    baseline.local = [64]
    constants.gain = 2.5
    push = { n = "n", step = "local_x" }
    args.Params.values.per_group = "local_x * each"
    args.dst.expect = "dst.bin"
    args.seen = { count = "ceil_div(n, local_x * each)", access = "scratch" }
    space = { local_x = [8, 64], each = [1, 3], where = ["local_x * each < 100"] })toml");
  EXPECT_THAT(Right(job), UnorderedElementsAre("8x1x1 each=1", "8x1x1 each=3", "64x1x1 each=1"));
  EXPECT_EQ(job.candidates_size(), 3);
}

TEST_F(Spaces, SubgroupSizesAndPipelineOptions) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    layout(binding = 0) writeonly buffer Dst { uint dst[]; };
    void main() { dst[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x; })");
  const uint32_t lanes =
      Must(daemon_.Call(&Stub::ListDevices, {})).devices(0).limits().subgroup_size();
  // Only robust access keeps the last invocations within the buffer.
  const v1::Job job = Tune(R"(
    global = [256]
    options = { robustness = true, full_subgroups = true }
    args.dst.count = 252
    space = { local_x = [2, 64], subgroup = ["subgroup_size", 3] })");
  EXPECT_THAT(Right(job), UnorderedElementsAre("64x1x1", fmt::format("64x1x1 subgroup={}", lanes)));
  EXPECT_THAT(WithStatus(job, v1::Candidate::ILLEGAL), testing::SizeIs(3));
}

TEST_F(Spaces, ARewrittenModuleGivesTheOriginalsOutput) {
  // The compiler folds the size into the stride, which a rewrite must leave alone.
  Glsl(R"(layout(local_size_x = 16, local_size_y = 4) in;
    layout(binding = 0) readonly buffer Src { uint src[]; };
    layout(binding = 1) writeonly buffer Dst { uint dst[]; };
    void main() {
      uvec2 p = gl_GlobalInvocationID.xy;
      uint i = p.y * 3 * gl_WorkGroupSize.x + p.x;
      dst[i] = src[i] * 16 + 4;
    })");
  EXPECT_THAT(Tune("groups = [3, 5]\nspace.local = [[16, 4], [48, 1], [3, 20], [8, 2], [1, 1]]"),
              IsRightAtEachOf(5));
}

TEST_F(Spaces, AKernelThatCannotBeResizedIsToldWhy) {
  Glsl(R"(layout(local_size_x = 64) in;
    layout(binding = 0) writeonly buffer Dst { uint dst[]; };
    void main() { dst[gl_GlobalInvocationID.x] = gl_LocalInvocationID.x; })");
  const Finished fixed = TryTune("global = [256]");
  EXPECT_EQ(fixed.status, 2);
  EXPECT_THAT(fixed.err, AllOf(HasSubstr("gl_LocalInvocationID"), HasSubstr("local_size_x_id")));
  const Finished uneven = TryTune("global = [250]");
  EXPECT_EQ(uneven.status, 2);
  EXPECT_THAT(uneven.err, AllOf(HasSubstr("job.toml:2: global: "), HasSubstr("`guarded`")));
  EXPECT_THAT(daemon_.Pins(), testing::IsEmpty());
}

}  // namespace
}  // namespace wgtune::e2e
