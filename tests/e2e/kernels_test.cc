// What reflection says of a module, held against what the module does on a device. Every job here
// gives the output that the CPU computes as `expect`, so no candidate is its own reference.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {
namespace {

std::string CompileWithClspv(const std::string& source, std::vector<std::string> flags) {
  flags.insert(flags.begin(),
               {"clspv", "-w", "-cl-std=CL2.0", "-inline-entry-points", "-o", "-", "-"});
  const Finished clspv = RunProgram(flags, {.input = source});
  if (clspv.status != 0) throw std::runtime_error("clspv failed: " + clspv.err);
  return clspv.out;
}

// Tunes a module whose argument `result` must come out as `expected`, at every size of the job.
void ExpectExactAtEverySize(const Daemon& daemon, const std::string& module,
                            const std::string& spec_text, const std::vector<uint32_t>& expected) {
  auto spec = Parse<v1::JobSpec>(spec_text);
  spec.set_module_sha256(daemon.Upload(module));
  spec.set_exhaustive(true);
  v1::Arg& result = (*spec.mutable_args())["result"];
  result.set_count(std::to_string(expected.size()));
  const std::string_view bytes(reinterpret_cast<const char*>(expected.data()), expected.size() * 4);
  result.mutable_expect()->set_sha256(daemon.Upload(bytes));
  result.mutable_expect()->set_bytes(bytes.size());

  const v1::Job job = daemon.Tune(spec);
  // A loaded machine may not settle the race, which says nothing of the outputs.
  ASSERT_THAT(job.state(), testing::AnyOf(v1::Job::DONE, v1::Job::INCONCLUSIVE)) << job.error();
  EXPECT_GE(job.candidates_size(), spec.space().local_size());
  for (const v1::Candidate& candidate : job.candidates()) {
    EXPECT_THAT(candidate.status(),
                testing::AnyOf(v1::Candidate::BEST, v1::Candidate::TIED, v1::Candidate::MEASURED))
        << candidate.reason();
  }
}

TEST(KernelsTest, ARewrittenModuleGivesTheOriginalsOutput) {
  const Daemon daemon;
  std::mt19937 random(4);
  for (int round = 0; round < 6; ++round) {
    const uint32_t size[] = {2U << random() % 3, 2U << random() % 3, 1};
    // The compiler folds the size into the loop's bound, and keeps it whole for the look-up.
    const std::string source = fmt::format(R"(#version 450
      layout(local_size_x = {}, local_size_y = {}) in;
      layout(binding = 0) buffer Result {{ uint result[]; }};
      void main() {{
        uint i = gl_GlobalInvocationID.y * 48 + gl_GlobalInvocationID.x;
        uint sum = 0;
        for (uint n = 0; n < gl_WorkGroupSize.x; ++n) sum += i;
        result[i] = sum + gl_WorkGroupSize[i % 3];
      }})",
                                           size[0], size[1]);
    std::vector<uint32_t> expected(48 * 24);
    for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = i * size[0] + size[i % 3];
    SCOPED_TRACE(source);
    ExpectExactAtEverySize(
        daemon, CompileGlsl(source, {fmt::format("--target-env=vulkan1.{}", 1 + round % 3)}),
        R"(global: ["48", "24"] space { local { values: ["16", "3"] } local { values: ["3", "1"] } })",
        expected);
  }
}

TEST(KernelsTest, OpenClArgumentsArriveInEveryPlacementAndRegion) {
  const Daemon daemon;
  const std::string source = R"(
    constant uint kPrimes[] = {2, 3, 5, 7};
    kernel void mix_in(global const uint* in, global uint* result, float scale, char shift, uint2 by) {
      size_t x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x;
      result[i] = in[i] * kPrimes[x % 4] + (uint)(scale * y) + shift + by.x * by.y;
    })";
  std::vector<uint32_t> expected(101 * 37);
  for (uint32_t i = 0; i < expected.size(); ++i) {
    expected[i] = i * std::array{2, 3, 5, 7}[i % 101 % 4] + i / 101 * 5 / 2 - 3 + 6 * 7;
  }
  for (const char* flag : {"-cluster-pod-kernel-args=1", "-cluster-pod-kernel-args=0", "-pod-ubo",
                           "-module-constants-in-storage-buffer"}) {
    SCOPED_TRACE(flag);
    ExpectExactAtEverySize(daemon, CompileWithClspv(source, {"-cl-kernel-arg-info", flag}), R"(
      global: ["101", "37"]
      args { key: "in" value { count: "101 * 37" fill { iota: true } } }
      args { key: "scale" value { value { values: "2.5" } } }
      args { key: "shift" value { value { values: "-3" } } }
      args { key: "by" value { value { values: ["6", "7"] } } }
      space { local { values: ["16", "16"] } local { values: ["7", "3"] } })",
                           expected);
  }
}

TEST(KernelsTest, BuffersAreFoundBehindDeviceAddresses) {
  std::vector<uint32_t> expected(256);
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = 2 * i;
  ExpectExactAtEverySize(Daemon(), CompileGlsl(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 8) in;
    layout(buffer_reference) buffer Words { uint v[]; };
    layout(push_constant) uniform Push { Words source; };
    layout(binding = 0) uniform Block { Words result; };
    void main() { uint i = gl_GlobalInvocationID.x; result.v[i] = 2 * source.v[i]; })"),
                         R"(
    global: "256"
    args { key: "source" value { count: "256" fill { iota: true } } }
    space { local { values: "32" } local { values: "64" } })",
                         expected);
}

}  // namespace
}  // namespace wgtune::e2e
