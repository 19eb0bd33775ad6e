#include "tests/bench/library/probes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <optional>
#include <thread>
#include <wgtune/wgtune.hpp>

#include "tests/bench/library/kernels.h"
#include "tests/e2e/library/vulkan_host.h"

namespace wgtune::bench {
namespace {

using e2e::PipelineInfo;
using e2e::VulkanHost;

// For probes that are about something else than the default limit on waiting.
constexpr WgtuneConnectionInfo kPatient = {.timeout_ms = 5000};

Context ContextOn(const VulkanHost& host, const Connection* connection) {
  WgtuneContextInfo info = host.ContextInfo();
  if (connection != nullptr) info.connection = connection->get();
  return Context(info);
}

// Builds the pin in a way that forbids compiling, or for "flipped" allows it.
void ProbeBlob(const Probe& probe, const EmbeddedKernel& embedded) {
  const Connection connection(kPatient);
  uint32_t features = WGTUNE_FEATURE_CACHE_CONTROL;
  if (probe.variant == "robust") features |= WGTUNE_FEATURE_ROBUST_BUFFER_ACCESS;
  VulkanHost host({features, probe.device});
  e2e::LayoutOptions layout = {embedded.buffers};
  if (probe.variant == "layout") {
    layout = {
        embedded.buffers + 2, VK_SHADER_STAGE_ALL, true, {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 64}}};
  }
  PipelineInfo info(embedded.spirv, host.AddLayout(layout));
  if (probe.variant != "flipped") {
    info.pipeline.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  }
  try {
    const Launch launch =
        Kernel(ContextOn(host, &connection), info.kernel).Acquire({embedded.n, embedded.n});
    const std::array outcomes = {"no blob", "refused", "missed", "unconfirmed", "hit"};
    fmt::print("{} {}{}\n",
               launch->source != WGTUNE_SOURCE_BASELINE ? outcomes[launch->blob] : "not pinned",
               launch->source_reason, launch->blob_reason);
  } catch (const Exception& error) {
    if (error.result() != WGTUNE_COMPILE_REQUIRED) throw;
    fmt::print("fails ({})\n", error.what());
  }
}

// Builds every kernel's pinned pipeline, starting with the probe's, and prints for each the time
// and whether the blob hit. "cold" compiles; "early" connects before Vulkan starts; "late" connects
// within the first time.
void ProbeFirst(const Probe& probe, const std::vector<EmbeddedKernel>& kernels) {
  std::optional<Connection> connection;
  if (probe.variant == "early") connection.emplace();
  VulkanHost host({.device_name = probe.device});
  std::optional<Context> context;
  std::vector<Launch> held;
  for (size_t step = 0; step < kernels.size(); ++step) {
    const size_t index = (probe.kernel + step) % kernels.size();
    const EmbeddedKernel& embedded = kernels[index];
    const e2e::HostLayout& layout = host.AddLayout({embedded.buffers});
    const PipelineInfo untuned(embedded.spirv, layout);
    const PipelineInfo tuned(embedded.spirv, layout,
                             {probe.pins.at(2 * index), probe.pins.at(2 * index + 1)});
    const Stopwatch stopwatch;
    if (probe.variant == "cold") {
      host.Compile(tuned);
    } else {
      if (!context) context = ContextOn(host, connection ? &*connection : nullptr);
      held.push_back(Kernel(*context, untuned.kernel).Acquire({embedded.n, embedded.n}));
    }
    const double elapsed = stopwatch.Milliseconds();
    fmt::print("{} {:d} ", elapsed, !held.empty() && held.back()->blob == WGTUNE_BLOB_HIT);
  }
}

// Nanoseconds to acquire and release, as each of `threads` sees it.
double TimeLookUps(const Kernel& kernel, const std::vector<WgtuneProblem>& problems, int threads) {
  for (const WgtuneProblem& problem : problems) kernel.Acquire(problem);
  const size_t rounds = 1'000'000 / problems.size();
  const Stopwatch stopwatch;
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.emplace_back([&] {
      for (size_t round = 0; round < rounds; ++round) {
        for (const WgtuneProblem& problem : problems) kernel.Acquire(problem);
      }
    });
  }
  running.clear();
  return stopwatch.Milliseconds() * 1e6 / (rounds * problems.size());
}

void ProbeLookUp(const Probe& probe, const EmbeddedKernel& embedded) {
  const Connection connection(kPatient);
  VulkanHost host({.device_name = probe.device});
  const Kernel kernel(ContextOn(host, &connection),
                      PipelineInfo(embedded.spirv, host.AddLayout({embedded.buffers})).kernel);
  const WgtuneProblem pinned = {2, {embedded.n, embedded.n}};
  std::vector<WgtuneProblem> many;
  for (uint32_t i = 1; i <= 1000; ++i) many.push_back({2, {1024 * i, 1024}});
  fmt::print("{} {} {}", TimeLookUps(kernel, {pinned}, 1), TimeLookUps(kernel, many, 1),
             TimeLookUps(kernel, {pinned}, 4));
}

// Prints pipelines compiled, pipelines held, milliseconds and megabytes gained, all from an open
// device on. "sweep" builds every shape, as an application that tunes itself does.
void ProbeHold(const Probe& probe, const EmbeddedKernel& embedded) {
  VulkanHost host({.device_name = probe.device});
  const e2e::HostLayout& layout = host.AddLayout({embedded.buffers});
  const double before = AnonymousMegabytes("self");
  const Stopwatch stopwatch;
  const auto report = [&](uint64_t compiled, uint64_t held) {
    const double elapsed = stopwatch.Milliseconds();
    fmt::print("{} {} {} {}", compiled, held, elapsed, AnonymousMegabytes("self") - before);
  };
  if (probe.variant == "sweep") {
    const auto shapes = PowerOfTwoShapes();
    for (const auto& shape : shapes) host.Compile(PipelineInfo(embedded.spirv, layout, shape));
    return report(shapes.size(), shapes.size());
  }
  const Connection connection(kPatient);
  const Context context = ContextOn(host, &connection);
  const Kernel kernel(context, PipelineInfo(embedded.spirv, layout).kernel);
  const Launch launch = kernel.Acquire({embedded.n, embedded.n});
  const WgtuneStatistics statistics = context.statistics();
  report(statistics.pipelines_built - statistics.blob_hits, statistics.pipelines);
}

}  // namespace

double AnonymousMegabytes(const std::string& pid) {
  std::ifstream status("/proc/" + pid + "/statm");
  double size = 0, resident = 0, shared = 0;
  status >> size >> resident >> shared;
  return (resident - shared) * getpagesize() / 1e6;
}

void RunProbe(const Probe& probe) {
  const std::vector<EmbeddedKernel> kernels = EmbeddedKernels(probe.small);
  if (probe.name == "blob") return ProbeBlob(probe, kernels.at(probe.kernel));
  if (probe.name == "first") return ProbeFirst(probe, kernels);
  if (probe.name == "look-up") return ProbeLookUp(probe, kernels.at(probe.kernel));
  if (probe.name == "hold") return ProbeHold(probe, kernels.at(probe.kernel));
  throw std::runtime_error("there is no probe " + probe.name);
}

}  // namespace wgtune::bench
