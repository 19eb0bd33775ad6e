// The library's answers from a real daemon, run on lavapipe.
#include <thread>

#include "tests/e2e/library/application.h"

namespace wgtune::e2e {
namespace {

class LibraryPin : public testing::Test {
 protected:
  v1::Job PinGrid(const Shape& local) {
    return PinShape(daemon_, GridJob(daemon_, grid_, 128, 64), local);
  }

  v1::JobSpec OpenClJob(const std::string& spirv, uint32_t width, uint32_t height) {
    v1::JobSpec spec = GridJob(daemon_, spirv, width, height);
    spec.clear_push();
    return spec;
  }

  Daemon daemon_;
  Application app_{daemon_.socket()};
  const std::string grid_ = GridKernel();
};

TEST_F(LibraryPin, ServesThePinThenTheNearestThenTheBaseline) {
  const v1::Job job = PinGrid({32, 4, 1});
  const Kernel kernel = app_.MakeKernel(grid_, {2, 2});

  const Launch pinned = kernel.Acquire({128, 64});
  EXPECT_EQ(pinned->source, WGTUNE_SOURCE_PIN) << pinned->source_reason;
  EXPECT_EQ(pinned->pin_id, job.pin_id());
  EXPECT_EQ(LocalOf(pinned), (Shape{32, 4, 1}));
  EXPECT_TRUE(app_.Computes(pinned, 128 * 64, {128, 64}));

  const Launch nearest = kernel.Acquire({96, 12});
  EXPECT_EQ(nearest->source, WGTUNE_SOURCE_NEAREST) << nearest->source_reason;
  EXPECT_EQ(nearest->dispatches[0].pipeline, pinned->dispatches[0].pipeline);
  EXPECT_TRUE(app_.Computes(nearest, 96 * 12, {96, 12}));

  // 32x4 would run past the end of this range.
  const Launch baseline = kernel.Acquire({50, 6});
  EXPECT_EQ(baseline->source, WGTUNE_SOURCE_BASELINE);
  EXPECT_STRNE(baseline->source_reason, "");
  EXPECT_EQ(LocalOf(baseline), (Shape{2, 2, 1}));
  EXPECT_TRUE(app_.Computes(baseline, 50 * 6, {50, 6}));

  EXPECT_EQ(LocalOf(kernel.Acquire({.dimensions = 2, .range = {128, 64}, .local = {4, 16}})),
            (Shape{4, 16, 1}));
}

TEST_F(LibraryPin, BuildsARewrittenModule) {
  // One invocation a group leaves lavapipe's vector lanes idle, so any real size wins by far.
  const std::string spirv = GridKernel("local_size_x = 1");
  v1::JobSpec spec = GridJob(daemon_, spirv, 512, 256);
  spec.mutable_space()->add_local()->add_values("64");
  // Otherwise one stalled run could knock it out.
  spec.set_exhaustive(true);
  TuneToEnd(daemon_, spec);
  const Launch launch = app_.MakeKernel(spirv).Acquire({512, 256});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_PIN) << launch->source_reason;
  EXPECT_EQ(LocalOf(launch), (Shape{64, 1, 1}));
  EXPECT_TRUE(app_.Computes(launch, 512 * 256, {512, 256}));
}

TEST_F(LibraryPin, RunsOpenClTails) {
  const std::string spirv = OpenClKernel();
  PinShape(daemon_, OpenClJob(spirv, 1'000'003, 1), {256, 1, 1});
  PinShape(daemon_, OpenClJob(spirv, 1920, 1080), {16, 16, 1});
  PipelineInfo info(spirv, app_.layout());
  info.pipeline.stage.pName = "scale";
  const Kernel kernel(app_.context(), info.kernel);

  const Launch line = kernel.Acquire({1'000'003});
  EXPECT_EQ(line->source, WGTUNE_SOURCE_PIN) << line->source_reason;
  ASSERT_EQ(line->dispatch_count, 2);
  EXPECT_EQ(LocalOf(line, 1), (Shape{1'000'003 % 256, 1, 1}));
  EXPECT_TRUE(app_.Computes(line, 1'000'003));

  const Launch frame = kernel.Acquire({1920, 1080});
  EXPECT_EQ(frame->source, WGTUNE_SOURCE_PIN) << frame->source_reason;
  ASSERT_EQ(frame->dispatch_count, 2);
  EXPECT_EQ(GroupsOf(frame, 0), (Shape{120, 67, 1}));
  EXPECT_EQ(LocalOf(frame, 1), (Shape{16, 8, 1}));
  EXPECT_TRUE(app_.Computes(frame, 1920 * 1080));

  const Launch nearest = kernel.Acquire({1001, 999});
  EXPECT_EQ(nearest->source, WGTUNE_SOURCE_NEAREST) << nearest->source_reason;
  EXPECT_EQ(nearest->dispatch_count, 4);
  EXPECT_TRUE(app_.Computes(nearest, 1001 * 999));
}

TEST_F(LibraryPin, TakesALayoutWithPushDescriptors) {
  PinGrid({32, 4, 1});
  const HostLayout& layout =
      app_.host().AddLayout({.buffers = 4,
                             .push_descriptors = true,
                             .push_ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 64}}});
  const Launch launch =
      Kernel(app_.context(), PipelineInfo(grid_, layout).kernel).Acquire({128, 64});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_PIN) << launch->source_reason;
  EXPECT_TRUE(app_.Computes(launch, 128 * 64, {128, 64}, &layout));
}

TEST_F(LibraryPin, FindsAKernelWithItsOwnGroupCountsByNamedSizes) {
  const std::string spirv = TiledKernel();
  auto spec = Parse<v1::JobSpec>(R"pb(
    groups: "ceil_div(n, local_x * per_item)"
    sizes { key: "n" value: 10000 }
    args {
      key: "src"
      value { count: "n" }
    }
    args {
      key: "dst"
      value { count: "n" }
    }
    push {
      key: "count"
      value { values: "n" }
    }
    baseline { constants { key: "per_item" value: "4" } }
    space {
      constants {
        key: "per_item"
        value { values: "4" }
      }
    })pb");
  spec.set_module_sha256(daemon_.Upload(spirv));
  PinShape(daemon_, spec, {32, 1, 1});

  PipelineInfo info(spirv, app_.layout(), {10, 2});
  const char* const name = "n";
  info.kernel.flags = WGTUNE_KERNEL_OWN_GROUPS;
  info.kernel.size_count = 1;
  info.kernel.size_names = &name;
  const Kernel kernel(app_.context(), info.kernel);

  const Launch pinned = kernel.Acquire({500}, {10'000});
  EXPECT_EQ(pinned->source, WGTUNE_SOURCE_PIN) << pinned->source_reason;
  EXPECT_EQ(GroupsOf(pinned), (Shape{79, 1, 1}));
  EXPECT_TRUE(app_.Computes(pinned, 10'000, {10'000}));
  const Launch other = kernel.Acquire({1000}, {20'000});
  EXPECT_EQ(other->source, WGTUNE_SOURCE_BASELINE);
  EXPECT_TRUE(app_.Computes(other, 20'000, {20'000}));
}

TEST_F(LibraryPin, FollowsPinChangesWhileThreadsLookUp) {
  const Kernel kernel = app_.MakeKernel(grid_, {2, 2});
  const auto becomes = [&](const Shape& local) {
    return Eventually([&] { return LocalOf(kernel.Acquire({128, 64})) == local; });
  };
  std::vector<std::jthread> readers(4);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        const Launch launch = kernel.Acquire({128, 64});
        ASSERT_EQ(LocalOf(launch)[0] * GroupsOf(launch)[0], 128);
      }
    });
  }
  ASSERT_TRUE(becomes({2, 2, 1}));
  v1::PinRequest pin;
  pin.set_id(PinGrid({32, 4, 1}).pin_id());
  ASSERT_TRUE(becomes({32, 4, 1}));
  const Launch old = kernel.Acquire({128, 64});
  Must(daemon_.Call(&Stub::Unpin, pin));
  ASSERT_TRUE(becomes({2, 2, 1}));
  PinGrid({16, 8, 1});
  ASSERT_TRUE(becomes({16, 8, 1}));
  readers.clear();
  EXPECT_EQ(app_.driver().pipelines_created, 3);
  EXPECT_TRUE(app_.Computes(old, 128 * 64, {128, 64}));
}

TEST_F(LibraryPin, HasAMissTunedOnlyIfAsked) {
  PinGrid({32, 4, 1});
  app_.MakeKernel(grid_).Acquire({64, 32});
  const Kernel kernel = app_.MakeKernel(grid_, {}, WGTUNE_KERNEL_TUNE_MISSES);
  EXPECT_TRUE(Eventually([&] { return kernel.Acquire({256, 32})->source == WGTUNE_SOURCE_PIN; }));
  EXPECT_TRUE(app_.Computes(kernel.Acquire({256, 32}), 256 * 32, {256, 32}));
  EXPECT_EQ(daemon_.Pins().size(), 2);
}

TEST_F(LibraryPin, FallsBackIfTheDriverCannotBuildThePin) {
  PinGrid({32, 4, 1});
  const Kernel kernel = app_.MakeKernel(grid_, {2, 2});
  app_.driver().failures_to_come = 1;
  const Launch launch = kernel.Acquire({128, 64});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_BASELINE);
  EXPECT_THAT(launch->source_reason, testing::HasSubstr("vkCreateComputePipelines"));
  EXPECT_TRUE(app_.Computes(launch, 128 * 64, {128, 64}));
}

TEST(LibrarySubgroups, APinThatRequiresASizeNeedsTheFeature) {
  Daemon daemon;
  const std::string spirv = GridKernel();
  const uint32_t lanes =
      Must(daemon.Call(&Stub::ListDevices, {})).devices(0).limits().subgroup_size();
  v1::JobSpec spec = GridJob(daemon, spirv, 128, 64);
  spec.mutable_baseline()->set_subgroup(std::to_string(lanes));
  spec.mutable_space()->add_subgroup(std::to_string(lanes));
  PinShape(daemon, spec, {32, 2, 1});
  {
    const Application without(daemon.socket());
    const Launch launch = without.MakeKernel(spirv).Acquire({128, 64});
    EXPECT_EQ(launch->source, WGTUNE_SOURCE_BASELINE);
    EXPECT_THAT(launch->source_reason, testing::HasSubstr("subgroupSizeControl"));
  }
  Application with(daemon.socket(), {.features = WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL});
  const Launch launch = with.MakeKernel(spirv).Acquire({128, 64});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_PIN) << launch->source_reason;
  EXPECT_TRUE(with.Computes(launch, 128 * 64, {128, 64}));

  // The application's own requirement stands against a pin that was checked without it.
  PinShape(daemon, GridJob(daemon, spirv, 64, 64), {16, 4, 1});
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, lanes};
  PipelineInfo info(spirv, with.layout());
  info.pipeline.stage.pNext = &required;
  EXPECT_EQ(Kernel(with.context(), info.kernel).Acquire({64, 64})->source, WGTUNE_SOURCE_BASELINE);
  info.kernel.flags = WGTUNE_KERNEL_ANY_SUBGROUP_SIZE;
  EXPECT_EQ(Kernel(with.context(), info.kernel).Acquire({64, 64})->source, WGTUNE_SOURCE_PIN);
}

}  // namespace
}  // namespace wgtune::e2e
