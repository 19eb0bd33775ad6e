#pragma once

#include <gmock/gmock.h>

#include <wgtune/wgtune.hpp>

#include "tests/e2e/harness/daemon.h"
#include "tests/e2e/library/driver_spy.h"
#include "tests/e2e/library/vulkan_host.h"

namespace wgtune::e2e {

using Shape = std::array<uint32_t, 3>;

struct ApplicationOptions {
  uint32_t features = WGTUNE_FEATURE_CACHE_CONTROL;
  Environment environment = ValidatedLavapipe();
  // So long that a loaded machine is not taken for a hung daemon.
  uint32_t timeout_ms = 120'000;
  uint32_t max_pipelines = 0;
  uint32_t max_look_ups = 0;
};

// This process as a user of the library. Any validation message, or a pipeline that outlives it,
// fails the test.
class Application {
 public:
  explicit Application(const std::filesystem::path& socket, const ApplicationOptions& options = {});
  ~Application();

  VulkanHost& host() { return *host_; }
  const Context& context() const { return *context_; }
  DriverCalls& driver() { return driver_; }
  // For the kernels below: two buffers, and 128 bytes of push constants.
  const HostLayout& layout() const { return *layout_; }

  // A kernel on layout(), with constants 0, 1, ... set to `constants`.
  Kernel MakeKernel(const std::string& spirv, std::vector<uint32_t> constants = {},
                    uint32_t flags = 0) const;

  // Whether a launch of one of the kernels below ran each of the first `count` items exactly once,
  // and no other. `push` defaults to nothing, and `layout` to layout().
  testing::AssertionResult Computes(const Launch& launch, uint32_t count,
                                    const std::vector<uint32_t>& push = {},
                                    const HostLayout* layout = nullptr);

 private:
  DriverCalls& driver_ = WatchDriver();
  std::optional<VulkanHost> host_;
  const HostLayout* layout_;
  std::optional<Context> context_;
};

// Each of these adds 3 * src[i] + 1 to dst[i].
//
// Over a range of width x height, both in push constants, with `layout` as its size declaration.
std::string GridKernel(const std::string& layout = "local_size_x_id = 0, local_size_y_id = 1",
                       bool guarded = false);
v1::JobSpec GridJob(const Client& daemon, const std::string& spirv, uint32_t width,
                    uint32_t height);
// Over `count` items, a push constant: each invocation takes as many as constant 1, `per_item`.
std::string TiledKernel();
// From OpenCL C, over any range of one or two dimensions; its entry point is "scale".
std::string OpenClKernel();

// Pins `local` as both the baseline and the only candidate, so that no timing decides it.
v1::Job PinShape(const Client& daemon, v1::JobSpec spec, const Shape& local);
// Tunes until the job is not inconclusive, and throws unless it is then done.
v1::Job TuneToEnd(const Client& daemon, const v1::JobSpec& spec);

Shape LocalOf(const Launch& launch, uint32_t dispatch = 0);
Shape GroupsOf(const Launch& launch, uint32_t dispatch = 0);

}  // namespace wgtune::e2e
