// OpenCL C through the real clspv, against the same computation on the CPU.

#include <cstring>

#include "tests/e2e/job_file/job_file_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using OpenClJobs = JobFileTest;

TEST_F(OpenClJobs, APrimeRangeIsExactAtSizesThatDoNotDivideIt) {
  // In place, so an item that runs twice shows as well as one that never runs.
  OpenCl(
      "kernel void mix_in(global uint* data, uint by) { data[get_global_id(0)] += get_global_id(0) "
      "* by + 1; }");
  const auto expected =
      Array<uint32_t>("data.bin", 1'000'003, [](size_t i) { return i + i * 77 + 1; });
  const v1::Job job = Tune(R"(
    global = [1000003]
    space.local_x = [64, 96, 1000]
    args.by.value = 77
    args.data = { fill = "iota", expect = "data.bin" })");
  EXPECT_THAT(job, IsRightAtEachOf(3));
  EXPECT_TRUE(job.baseline_guessed());
  EXPECT_THAT(job.baseline().local(), ElementsAre(64, 1, 1));

  ASSERT_EQ(Wgtune({"run", "job.toml", "--out", "data=out.bin"}).status, 0);
  const std::string out = ReadFile(daemon_.folder() / "out.bin");
  ASSERT_EQ(out.size(), expected.size() * sizeof(uint32_t));
  EXPECT_EQ(std::memcmp(out.data(), expected.data(), out.size()), 0);
}

TEST_F(OpenClJobs, AScreenIsExactInFourRegions) {
  OpenCl(R"(kernel void label(global uint* pixels) {
    size_t x = get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0), y = get_global_id(1);
    bool counted = get_num_groups(1) == (1080 + get_enqueued_local_size(1) - 1) / get_enqueued_local_size(1);
    pixels[y * get_global_size(0) + x] += counted ? x << 16 | y : 0;
  })");
  Array<uint32_t>("pixels.bin", 1920 * 1080,
                  [](size_t i) { return 1 + (i % 1920 << 16 | i / 1920); });
  EXPECT_THAT(Tune(R"(
    global = [1920, 1080]
    space.local = [[8, 8], [16, 16], [56, 7]]
    args.pixels = { fill = 1, expect = "pixels.bin" })"),
              IsRightAtEachOf(3));
}

TEST_F(OpenClJobs, OffsetsAndDimensionsReachEveryRegion) {
  OpenCl(R"(kernel void where(global uint* cells) {
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    cells[(get_global_id(2) * 5 + y) * 7 + x] =
        get_global_id(0) + 1000 * get_global_id(1) + 100000 * get_work_dim();
  })");
  Array<uint32_t>("cells.bin", 7 * 5 * 5,
                  [](size_t i) { return 100 + i % 7 + 1000 * (20 + i / 7 % 5) + 300000; });
  EXPECT_THAT(Tune(R"(
    global = [7, 5, 5]
    offset = [100, 20]
    space.local = [[4, 4, 4], [8, 5, 1]]
    args.cells.expect = "cells.bin")"),
              IsRightAtEachOf(2));
}

class OpenClPlacement : public JobFileTest, public testing::WithParamInterface<const char*> {};

TEST_P(OpenClPlacement, TakesScalarsAndConstantData) {
  OpenCl(R"(constant int primes[4] = {2, 3, 5, 7};
    kernel void blend(global float* dst, constant float4* src, float by, int2 shift, uint unused) {
      size_t i = get_global_id(0);
      dst[i] = src[i].y * by + shift.x * primes[i % 4] + shift.y;
    })");
  Array<float>("dst.bin", 100,
               [](size_t i) { return (4 * i + 1) * 0.5 + 3 * std::array{2, 3, 5, 7}[i % 4] - 4; });
  EXPECT_THAT(Tune(fmt::format("compiler_flags = [{}]", GetParam()) + R"(
    global = [100]
    baseline.local = [20]
    space.local_x = [20, 50]
    args.by.value = 0.5
    args.shift.value = [3, -4]
    args.unused.value = 1
    args.src.fill = "iota"
    args.dst.expect = "dst.bin")"),
              IsRightAtEachOf(2));
}

INSTANTIATE_TEST_SUITE_P(All, OpenClPlacement,
                         testing::Values("'-pod-pushconstant', '-cl-std=CL1.2'",
                                         "'-pod-ubo', '-module-constants-in-storage-buffer'",
                                         "'-cluster-pod-kernel-args=0'",
                                         "'-constant-args-ubo', '-cl-std=CL1.2'"));

TEST_F(OpenClJobs, LocalMemoryGrowsWithTheSize) {
  OpenCl(R"(kernel void total(global const uint* src, global uint* sum, local uint* staged) {
    staged[get_local_id(0) * 16] = src[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;
    uint part = 0;
    for (size_t i = 0; i < get_local_size(0); ++i) part += staged[i * 16];
    atomic_add(sum, part);
  })");
  Array<uint32_t>("sum.bin", 1, [](size_t) { return 3000 * 2999 / 2; });
  const v1::Job job = Tune(R"(
    global = [3000]
    space.local_x = [64, 112, 1024]
    args.src.fill = "iota"
    args.staged.bytes = "local_x * 64"
    args.sum.expect = "sum.bin")");
  EXPECT_THAT(Right(job), testing::UnorderedElementsAre("64x1x1", "112x1x1"));
  EXPECT_THAT(WithStatus(job, v1::Candidate::ILLEGAL), ElementsAre("1024x1x1"));
}

TEST_F(OpenClJobs, ImagesTakeLiteralAndArgumentSamplers) {
  OpenCl(
      R"(constant sampler_t texels = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void edges(read_only image2d_t src, write_only image2d_t dst, sampler_t wrap) {
      int2 p = (int2)(get_global_id(0), get_global_id(1));
      float2 left = (float2)(p.x - 0.5f, p.y + 0.5f) / (float2)(10, 9);
      write_imagef(dst, p, read_imagef(src, texels, p + (int2)(1, 0)) - read_imagef(src, wrap, left));
    })");
  Array<float>("dst.bin", 90, [](size_t i) {
    return std::min<int>(i % 10 + 1, 9) - static_cast<int>((i + 9) % 10);
  });
  EXPECT_THAT(Tune(R"(
    global = [10, 9]
    space.local = [[8, 8], [3, 2]]
    args.src = { format = "r32f", fill = "iota" }
    args.wrap.sampler.addressing = "repeat"
    args.dst = { format = "r32f", expect = "dst.bin" })"),
              IsRightAtEachOf(2));
}

TEST_F(OpenClJobs, ARequiredSizeIsNotTuned) {
  OpenCl(R"(kernel __attribute__((reqd_work_group_size(32, 1, 1)))
    void fixed(global uint* dst) { dst[get_global_id(0)] = get_local_id(0); }
    kernel void loose(global uint* dst) { dst[get_global_id(0)] = get_global_id(0) + 1; })");
  const Finished refused = TryTune("entry = 'fixed'\nglobal = [128]");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("reqd_work_group_size"));
  Array<uint32_t>("dst.bin", 128, [](size_t i) { return i % 32; });
  ASSERT_EQ(Wgtune({"run", "job.toml", "--out", "dst=out.bin"}).status, 0);
  EXPECT_EQ(ReadFile(daemon_.folder() / "out.bin"), ReadFile(daemon_.folder() / "dst.bin"));
  EXPECT_THAT(Tune("entry = 'loose'\nglobal = [128]\nspace.local_x = [64, 48]"),
              IsRightAtEachOf(2));
}

}  // namespace
}  // namespace wgtune::e2e
