// The library with no daemon.
#include "tests/e2e/library/application.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class LibraryBaseline : public testing::Test {
 protected:
  TempFolder folder_;
  Application app_{folder_ / "absent.sock"};
};

TEST_F(LibraryBaseline, IsTheApplicationsOwnSize) {
  const Kernel kernel = app_.MakeKernel(GridKernel(), {4, 2});
  const Launch launch = kernel.Acquire({64, 32});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_BASELINE);
  EXPECT_THAT(launch->source_reason, HasSubstr("absent.sock"));
  EXPECT_EQ(launch->blob, WGTUNE_BLOB_NONE);
  EXPECT_EQ(LocalOf(launch), (Shape{4, 2, 1}));
  EXPECT_EQ(GroupsOf(launch), (Shape{16, 16, 1}));
  EXPECT_TRUE(app_.Computes(launch, 64 * 32, {64, 32}));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "absent.sock"));
}

TEST_F(LibraryBaseline, IsElseTheModulesSizeOrAnglesGuess) {
  const Kernel declared = app_.MakeKernel(GridKernel("local_size_x = 32, local_size_y = 2"));
  EXPECT_EQ(LocalOf(declared.Acquire({64, 32})), (Shape{32, 2, 1}));
  const Kernel open = app_.MakeKernel(GridKernel());
  EXPECT_EQ(LocalOf(open.Acquire({64, 32})), (Shape{8, 8, 1}));
}

TEST_F(LibraryBaseline, PassesTheEndOfTheRangeOnlyIfGuarded) {
  const std::string spirv = GridKernel("local_size_x_id = 0, local_size_y_id = 1", true);
  const Kernel silent = app_.MakeKernel(spirv, {8, 8});
  EXPECT_THAT([&] { silent.Acquire({100, 30}); }, ThrowsMessage<Exception>(HasSubstr("guarded")));
  const Kernel guarded = app_.MakeKernel(spirv, {8, 8}, WGTUNE_KERNEL_GUARDED);
  EXPECT_TRUE(app_.Computes(guarded.Acquire({100, 30}), 3000, {100, 30}));
}

TEST_F(LibraryBaseline, SplitsAnOpenClRangeUnderOverlappingPushRanges) {
  const HostLayout& layout =
      app_.host().AddLayout({.push_ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128},
                                             {VK_SHADER_STAGE_VERTEX_BIT, 4, 16}}});
  PipelineInfo info(OpenClKernel(), layout);
  info.pipeline.stage.pName = "scale";
  const Kernel kernel(app_.context(), info.kernel);
  const Launch launch = kernel.Acquire({101, 35});
  EXPECT_EQ(launch->dispatch_count, 4);
  EXPECT_TRUE(app_.Computes(launch, 101 * 35, {}, &layout));

  const HostLayout& narrow =
      app_.host().AddLayout({.push_ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}}});
  info.pipeline.layout = narrow.handle;
  info.kernel.layout = &narrow.info;
  EXPECT_THAT([&] { Kernel(app_.context(), info.kernel).Acquire({101, 35}); },
              ThrowsMessage<Exception>(HasSubstr("push constant bytes")));
}

TEST_F(LibraryBaseline, RunsNothingForAnEmptyRange) {
  const Kernel kernel = app_.MakeKernel(GridKernel());
  const Launch launch = kernel.Acquire({64, 0});
  EXPECT_EQ(launch->dispatch_count, 0);
  EXPECT_TRUE(app_.Computes(launch, 0));
}

TEST_F(LibraryBaseline, KeepsAnIllegalSizeFromTheDriver) {
  const Kernel kernel = app_.MakeKernel(GridKernel(), {64, 64});
  EXPECT_THAT([&] { kernel.Acquire({64, 64}); }, ThrowsMessage<Exception>(HasSubstr("limit")));
  EXPECT_EQ(app_.driver().pipelines_created, 0);
}

TEST_F(LibraryBaseline, ReportsADriverFailureAndTriesAgain) {
  const Kernel kernel = app_.MakeKernel(GridKernel());
  app_.driver().failures_to_come = 1;
  const WgtuneProblem problem = {.dimensions = 2, .range = {8, 8}};
  const WgtuneLaunch* launch = nullptr;
  EXPECT_EQ(WgtuneAcquireLaunch(kernel.get(), &problem, &launch), WGTUNE_FAILED);
  EXPECT_THAT(WgtuneLastError(), HasSubstr("vkCreateComputePipelines"));
  EXPECT_TRUE(app_.Computes(kernel.Acquire(problem), 64, {8, 8}));
}

TEST_F(LibraryBaseline, NamesWhatIsWrongWithAKernel) {
  const std::string spirv = GridKernel();
  const auto error = [&](const std::function<void(PipelineInfo&)>& spoil) -> std::string {
    PipelineInfo info(spirv, app_.layout());
    spoil(info);
    WgtuneKernel* kernel = nullptr;
    EXPECT_EQ(WgtuneCreateKernel(app_.context().get(), &info.kernel, &kernel),
              WGTUNE_INVALID_ARGUMENT);
    return WgtuneLastError();
  };
  const VkBaseInStructure unknown = {VK_STRUCTURE_TYPE_PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD};
  const VkSpecializationMapEntry entry = {5, 4, 4};
  const VkSpecializationInfo overrun = {1, &entry, 4, "abc"};
  EXPECT_THAT(error([](auto& info) { info.kernel.spirv_bytes = 22; }), HasSubstr("spirv"));
  EXPECT_THAT(error([](auto& info) { info.pipeline.stage.pName = "mian"; }), HasSubstr("mian"));
  EXPECT_THAT(error([](auto& info) { info.kernel.set_layouts = nullptr; }),
              HasSubstr("set_layouts"));
  EXPECT_THAT(error([](auto& info) { info.kernel.flags = WGTUNE_KERNEL_OWN_GROUPS; }),
              HasSubstr("size_names"));
  EXPECT_THAT(error([](auto& info) { info.kernel.size_count = 17; }), HasSubstr("limit is 16"));
  EXPECT_THAT(error([&](auto& info) { info.pipeline.pNext = &unknown; }), HasSubstr("1000183000"));
  EXPECT_THAT(error([&](auto& info) { info.pipeline.stage.pSpecializationInfo = &overrun; }),
              HasSubstr("constant 5"));
}

TEST_F(LibraryBaseline, NamesWhatIsWrongWithAProblemOrContext) {
  const Kernel kernel = app_.MakeKernel(GridKernel());
  EXPECT_THAT([&] { kernel.Acquire({1, 2, 3, 4}); }, ThrowsMessage<Exception>(HasSubstr("1 to 3")));
  EXPECT_THAT([&] { kernel.Acquire({8}, {8}); }, ThrowsMessage<Exception>(HasSubstr("size names")));
  EXPECT_THAT([] { Context({}).statistics(); }, ThrowsMessage<Exception>(HasSubstr("instance")));
  EXPECT_EQ(WgtuneAcquireLaunch(kernel.get(), nullptr, nullptr), WGTUNE_INVALID_ARGUMENT);
}

TEST_F(LibraryBaseline, ALaunchOutlivesItsKernelAndContext) {
  const Launch launch = [&] {
    const Connection connection({.socket = (folder_ / "absent.sock").c_str()});
    WgtuneContextInfo info = app_.host().ContextInfo();
    info.connection = connection.get();
    return Kernel(Context(info), PipelineInfo(GridKernel(), app_.layout()).kernel)
        .Acquire({16, 16});
  }();
  EXPECT_TRUE(app_.Computes(launch, 256, {16, 16}));
}

}  // namespace
}  // namespace wgtune::e2e
