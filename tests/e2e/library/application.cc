#include "tests/e2e/library/application.h"

#include <cstdlib>
#include <numeric>

namespace wgtune::e2e {
namespace {

// Items past the range, which must stay untouched.
constexpr uint32_t kSpareItems = 4096;

constexpr std::string_view kBuffers = R"(
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
)";

}  // namespace

Application::Application(const std::filesystem::path& socket, const ApplicationOptions& options) {
  for (const auto& [name, value] : options.environment) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
  host_.emplace(HostOptions{.features = options.features,
                            .complain = [](const char* message) { ADD_FAILURE() << message; }});
  layout_ = &host_->AddLayout({.push_ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128}}});
  const Connection connection({.socket = socket.c_str(), .timeout_ms = options.timeout_ms});
  WgtuneContextInfo info = host_->ContextInfo();
  info.get_instance_proc_addr = SpyingGetInstanceProcAddr;
  info.connection = connection.get();
  info.max_pipelines = options.max_pipelines;
  info.max_look_ups = options.max_look_ups;
  context_.emplace(info);
}

Application::~Application() {
  context_.reset();
  EXPECT_EQ(driver_.pipelines_alive, 0);
}

Kernel Application::MakeKernel(const std::string& spirv, std::vector<uint32_t> constants,
                               uint32_t flags) const {
  PipelineInfo info(spirv, layout(), std::move(constants));
  info.kernel.flags = flags;
  return {context(), info.kernel};
}

testing::AssertionResult Application::Computes(const Launch& launch, uint32_t count,
                                               const std::vector<uint32_t>& push,
                                               const HostLayout* layout) {
  std::vector<uint32_t> input(count + kSpareItems);
  std::iota(input.begin(), input.end(), 7);
  const std::vector<uint32_t> output =
      host_->Run(layout != nullptr ? *layout : *layout_, launch.get(), input, push);
  for (uint32_t i = 0; i < output.size(); ++i) {
    const uint32_t expected = i < count ? 3 * input[i] + 1 : 0;
    if (output[i] != expected) {
      return testing::AssertionFailure()
             << "dst[" << i << "] is " << output[i] << ", not " << expected;
    }
  }
  return testing::AssertionSuccess();
}

std::string GridKernel(const std::string& layout, bool guarded) {
  return CompileGlsl(fmt::format(R"(#version 450
layout({}) in;
layout(push_constant) uniform Push {{ uint width; uint height; }};
{}
void main() {{
  uvec2 p = gl_GlobalInvocationID.xy;
  if ({} && (p.x >= width || p.y >= height)) return;
  dst[p.y * width + p.x] += 3 * src[p.y * width + p.x] + 1;
}})",
                                 layout, kBuffers, guarded));
}

v1::JobSpec GridJob(const Client& daemon, const std::string& spirv, uint32_t width,
                    uint32_t height) {
  auto spec = Parse<v1::JobSpec>(R"(
    name: "grid" global: ["w", "h"]
    args { key: "src" value { count: "w * h" } }
    args { key: "dst" value { count: "w * h" } }
    push { key: "width" value { values: "w" } }
    push { key: "height" value { values: "h" } })");
  spec.set_module_sha256(daemon.Upload(spirv));
  (*spec.mutable_sizes())["w"] = width;
  (*spec.mutable_sizes())["h"] = height;
  return spec;
}

std::string TiledKernel() {
  return CompileGlsl(fmt::format(R"(#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint per_item = 1;
layout(push_constant) uniform Push {{ uint count; }};
{}
void main() {{
  uint first = gl_GlobalInvocationID.x * per_item;
  for (uint i = first; i < min(first + per_item, count); i++) dst[i] += 3 * src[i] + 1;
}})",
                                 kBuffers));
}

std::string OpenClKernel() {
  const TempFolder folder;
  const auto source = folder.Write("scale.cl", R"(
kernel void scale(global const uint* src, global uint* dst) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  dst[i] += 3 * src[i] + 1;
})");
  const Finished clspv = RunProgram(
      {"clspv", source, "-cl-std=CL2.0", "-inline-entry-points", "-o", folder / "scale.spv"});
  if (clspv.status != 0) throw std::runtime_error("clspv failed: " + clspv.err);
  return ReadFile(folder / "scale.spv");
}

v1::Job TuneToEnd(const Client& daemon, const v1::JobSpec& spec) {
  v1::Job job;
  const bool settled = Eventually([&] {
    job = daemon.Tune(spec, true);
    return job.state() != v1::Job::INCONCLUSIVE;
  });
  if (!settled || job.state() != v1::Job::DONE) throw std::runtime_error("no pin: " + job.error());
  return job;
}

v1::Job PinShape(const Client& daemon, v1::JobSpec spec, const Shape& local) {
  v1::Values* only = spec.mutable_space()->add_local();
  for (const uint32_t size : local) only->add_values(std::to_string(size));
  *spec.mutable_baseline()->mutable_local() = only->values();
  return TuneToEnd(daemon, spec);
}

Shape LocalOf(const Launch& launch, uint32_t dispatch) {
  return std::to_array(launch->dispatches[dispatch].local);
}

Shape GroupsOf(const Launch& launch, uint32_t dispatch) {
  return std::to_array(launch->dispatches[dispatch].groups);
}

}  // namespace wgtune::e2e
