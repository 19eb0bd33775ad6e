// The library's caches.
#include <thread>

#include "tests/e2e/library/application.h"

namespace wgtune::e2e {
namespace {

// A problem with a pipeline of its own for each `width`.
WgtuneProblem OneGroupOf(uint32_t width) {
  return {.dimensions = 1, .range = {width}, .local = {width}};
}

TEST(LibraryCache, SharesPipelinesBetweenRangesAndKernelsWithOneRecipe) {
  const TempFolder folder;
  Application app(folder / "absent.sock");
  const std::string spirv = GridKernel();
  const Kernel first = app.MakeKernel(spirv, {8, 8});
  const Kernel twin = app.MakeKernel(spirv, {8, 8});
  const Launch launch = first.Acquire({64, 64});
  EXPECT_EQ(first.Acquire({64, 64}).get(), launch.get());
  EXPECT_EQ(twin.Acquire({128, 8})->dispatches[0].pipeline, launch->dispatches[0].pipeline);
  EXPECT_EQ(app.driver().pipelines_created, 1);

  PipelineInfo flagged(spirv, app.layout(), {8, 8});
  flagged.pipeline.flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
  Kernel(app.context(), flagged.kernel).Acquire({64, 64});
  app.MakeKernel(spirv, {8, 4}).Acquire({64, 64});
  EXPECT_EQ(app.driver().pipelines_created, 3);
}

TEST(LibraryCache, DropsTheLeastRecentlyUsedPipelineThatIsNotHeld) {
  const TempFolder folder;
  Application app(folder / "absent.sock", {.max_pipelines = 3});
  const Kernel kernel = app.MakeKernel(GridKernel());
  const Launch held = kernel.Acquire(OneGroupOf(1));
  for (const uint32_t width : {2, 3, 2, 4}) kernel.Acquire(OneGroupOf(width));
  EXPECT_EQ(app.driver().pipelines_created, 4);
  EXPECT_EQ(app.driver().pipelines_alive, 3);
  for (const uint32_t width : {1, 2, 4}) kernel.Acquire(OneGroupOf(width));
  EXPECT_EQ(app.driver().pipelines_created, 4);
  kernel.Acquire(OneGroupOf(3));
  EXPECT_EQ(app.driver().pipelines_created, 5);
}

TEST(LibraryCache, ExceedsItsLimitRatherThanDestroyAHeldPipeline) {
  const TempFolder folder;
  Application app(folder / "absent.sock", {.max_pipelines = 2, .max_look_ups = 1});
  const Kernel kernel = app.MakeKernel(GridKernel());
  std::vector<Launch> held;
  for (uint32_t width = 1; width <= 5; ++width) held.push_back(kernel.Acquire(OneGroupOf(width)));
  EXPECT_EQ(app.driver().pipelines_alive, 5);
  for (uint32_t width = 1; width <= 5; ++width) {
    EXPECT_TRUE(app.Computes(held[width - 1], width, {width, 1}));
  }
  held.clear();
  kernel.Acquire(OneGroupOf(6));
  EXPECT_EQ(app.driver().pipelines_alive, 2);
}

TEST(LibraryCache, ALayoutsPipelinesGoWithItsLastKernel) {
  const TempFolder folder;
  Application app(folder / "absent.sock");
  const std::string spirv = GridKernel();
  std::optional<Kernel> other = app.MakeKernel(spirv);
  app.MakeKernel(spirv).Acquire({8, 8});
  EXPECT_EQ(app.context().statistics().look_ups, 0);
  EXPECT_EQ(app.driver().pipelines_alive, 1);
  other.reset();
  EXPECT_EQ(app.driver().pipelines_alive, 0);
}

TEST(LibraryCache, TenThousandSizesLeaveBothAtTheirLimits) {
  const TempFolder folder;
  Application app(folder / "absent.sock");
  const std::string spirv = GridKernel("local_size_x_id = 0, local_size_y_id = 1", true);
  const Kernel kernel = app.MakeKernel(spirv, {}, WGTUNE_KERNEL_GUARDED);
  const Launch first = kernel.Acquire(OneGroupOf(1000));
  // 400 workgroup sizes, each for 25 ranges.
  for (uint32_t i = 0; i < 10'000; ++i) {
    kernel.Acquire({.dimensions = 1, .range = {i + 1}, .local = {i / 25 + 1}});
  }
  const WgtuneStatistics statistics = app.context().statistics();
  EXPECT_EQ(statistics.look_up_misses, 10'001);
  EXPECT_EQ(statistics.look_ups, 4096);
  EXPECT_EQ(statistics.pipelines, 256);
  EXPECT_EQ(statistics.pipelines_built, 401);
  EXPECT_EQ(app.driver().pipelines_alive, 256);
  EXPECT_TRUE(app.Computes(first, 1000, {1000, 1}));
}

TEST(LibraryCache, ThreadsThatEvictEachOthersPipelinesGetTheirOwnAnswers) {
  const TempFolder folder;
  Application app(folder / "absent.sock", {.max_pipelines = 4, .max_look_ups = 6});
  const std::string spirv = GridKernel();
  const std::array kernels = {app.MakeKernel(spirv), app.MakeKernel(spirv)};
  std::array<Launch, 6> last;
  {
    std::array<std::jthread, 6> threads;
    for (uint32_t thread = 0; thread < last.size(); ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (uint32_t i = 0; i < 300; ++i) {
          const uint32_t width = (i / 5 + thread) % 9 + 1;
          last[thread] = kernels[thread % 2].Acquire(OneGroupOf(width));
          ASSERT_EQ(LocalOf(last[thread])[0], width);
        }
      });
    }
  }
  for (const Launch& launch : last) {
    EXPECT_TRUE(app.Computes(launch, LocalOf(launch)[0], {LocalOf(launch)[0], 1}));
  }
}

}  // namespace
}  // namespace wgtune::e2e
