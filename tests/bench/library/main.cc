// Measures what clients gain from a pin: see docs/library.md. It starts the wgtuned beside it on an
// empty store, and runs itself again for everything that needs a fresh process.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <sstream>

#include "tests/bench/library/kernels.h"
#include "tests/bench/library/probes.h"
#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/process.h"
#include "tests/e2e/library/tampering_proxy.h"

namespace wgtune::bench {
namespace {

using Figures = std::vector<double>;

double MedianOf(Figures samples) {
  std::ranges::sort(samples);
  return (samples.at((samples.size() - 1) / 2) + samples[samples.size() / 2]) / 2;
}

std::string OutputOf(e2e::Process& probe) {
  const e2e::Finished finished = probe.Wait();
  if (finished.status != 0) throw std::runtime_error("a client process failed: " + finished.err);
  return finished.out;
}

Figures FiguresOf(e2e::Process& probe) {
  std::istringstream output(OutputOf(probe));
  return {std::istream_iterator<double>(output), {}};
}

// A part that fails costs only its own figures.
bool Completes(const std::function<void()>& part) {
  try {
    part();
    return true;
  } catch (const std::exception& error) {
    fmt::print("  FAILED: {}\n", error.what());
    return false;
  }
}

class ClientBenchmark {
 public:
  ClientBenchmark() {
    if (!e2e::Eventually([&] { return !daemon_.Running() || client_.Connect(socket_).ok(); }) ||
        !daemon_.Running()) {
      throw std::runtime_error("the daemon did not start: " + daemon_.err());
    }
    const v1::ListDevicesReply found = e2e::Must(client_.Call(&e2e::Stub::ListDevices, {}));
    for (const v1::Device& device : found.devices()) {
      if (!device.selected()) continue;
      fmt::print("{}, {}; the driver's disk cache is off\n", device.name(), device.driver());
      const bool small = device.type() == v1::Device::CPU;
      kernels_ = EmbeddedKernels(small);
      shared_flags_ = {"--device", device.name(), small ? "--small=true" : "--small=false",
                       "--pins"};
    }
    for (const EmbeddedKernel& kernel : kernels_) Tune(kernel);
  }

  ~ClientBenchmark() {
    daemon_.Signal(SIGTERM);
    daemon_.Wait();
  }

  void CheckBlobs() {
    const e2e::TamperingProxy dropping(client_.stub(), folder_ / "none.sock", e2e::DropBlob);
    const e2e::TamperingProxy flipping(client_.stub(), folder_ / "flip.sock", e2e::FlipBlobByte);
    fmt::print("\nThe pin of {} in a fresh process, under FAIL_ON_PIPELINE_COMPILE_REQUIRED\n",
               kernels_[0].name);
    int failed = 0;
    const auto check = [&](const char* label, const char* variant, const char* expected,
                           const std::filesystem::path& socket) {
      const std::string outcome = OutputOf(*Start("blob", variant, 0, socket));
      failed += !outcome.starts_with(expected);
      fmt::print("  {:<4} {:<38} {}", outcome.starts_with(expected) ? "ok" : "FAIL", label,
                 outcome);
    };
    check("with the blob", "plain", "hit", socket_);
    check("control: without it", "plain", "fails", folder_ / "none.sock");
    check("another layout, push descriptors", "layout", "hit", socket_);
    check("robustBufferAccess", "robust", "hit", socket_);
    check("one flipped byte, compiling allowed", "flipped", "refused", folder_ / "flip.sock");
    if (failed != 0) throw std::runtime_error(fmt::format("{} of these checks", failed));
  }

  void TimeLookUps() {
    const Figures ns = FiguresOf(*Start("look-up", "all", 0, socket_));
    fmt::print(
        "\nA repeated look-up in the process, with its release (target: 100 ns)\n"
        "  one problem {:.0f} ns; 1,000 in turn {:.0f} ns; 4 threads on one problem {:.0f} ns\n",
        ns.at(0), ns.at(1), ns.at(2));
  }

  void TimeFirstPipelines(double budget_ms) {
    // By variant, then by whether it was the process's first pipeline, then by kernel.
    std::map<std::string, std::array<std::map<size_t, Figures>, 2>> times;
    int rounds = 0, hits = 0;
    // Has the daemon build the blobs for these layouts.
    OutputOf(*Start("first", "early", 0, socket_));
    const Stopwatch stopwatch;
    do {
      for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
        for (const char* variant : {"cold", "early", "late"}) {
          const Figures figures = FiguresOf(*Start("first", variant, kernel, socket_));
          for (size_t step = 0; step < kernels_.size(); ++step) {
            times[variant][step == 0][(kernel + step) % kernels_.size()].push_back(
                figures.at(2 * step));
            hits += figures.at(2 * step + 1) != 0;
          }
        }
      }
      ++rounds;
    } while (rounds < 7 && stopwatch.Milliseconds() * (rounds + 1) / rounds < budget_ms);

    fmt::print(
        "\nFrom SPIR-V and an open device to the pinned pipeline, in ms (target: 3x sooner)\n"
        "Medians of {} fresh processes; {} of {} builds through wgtune hit the blob.\n"
        "  cold:  vkCreateShaderModule and vkCreateComputePipelines\n"
        "  early: context, kernel, calls to the daemon, checks and build; the connection was\n"
        "         created before the Vulkan instance\n"
        "  late:  the same, with starting gRPC and connecting\n"
        "A first pipeline includes the driver's start-up. None includes loading libraries.\n",
        rounds, hits, 2 * rounds * kernels_.size() * kernels_.size());
    for (const bool first : {true, false}) {
      for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
        const auto median = [&](const char* variant) {
          return MedianOf(times[variant][first][kernel]);
        };
        const double cold = median("cold"), early = median("early"), late = median("late");
        fmt::print("  {:<6}{:<10} cold {:6.2f}  early {:6.2f} ({:.2f}x)  late {:6.2f} ({:.2f}x)\n",
                   first ? "first" : "later", kernels_[kernel].name, cold, early, cold / early,
                   late, cold / late);
      }
    }
  }

  void TimeDispatches() {
    fmt::print(
        "\nDispatch on resident buffers, medians of 200, in us (target: 300 over the kernel)\n");
    for (const EmbeddedKernel& kernel : kernels_) {
      grpc::ClientContext context;
      const auto stream = client_.stub().Dispatch(&context);
      v1::DispatchRequest request;
      *request.mutable_spec() = JobOf(kernel);
      request.set_run(true);
      Figures calls, runs, overheads;
      for (int i = -10; i < 200; ++i, request.clear_spec()) {
        const Stopwatch stopwatch;
        v1::DispatchReply reply;
        stream->Write(request);
        while (!reply.done()) {
          if (!stream->Read(&reply)) throw std::runtime_error(stream->Finish().error_message());
        }
        if (i < 0) continue;
        calls.push_back(stopwatch.Milliseconds() * 1000);
        runs.push_back(reply.time_us());
        overheads.push_back(calls.back() - runs.back());
      }
      stream->WritesDone();
      stream->Finish();
      fmt::print("  {:<10} call {:7.0f}  kernel {:7.0f}  over {:5.0f}\n", kernel.name,
                 MedianOf(calls), MedianOf(runs), MedianOf(overheads));
    }
  }

  void CompareEightProcesses() {
    fmt::print(
        "\nEight processes at once, each from its open device to holding its pipelines of {}\n"
        "Time and private host memory are summed. The sweep only builds; it runs nothing.\n",
        kernels_[0].name);
    for (const char* variant : {"sweep", "wgtune"}) {
      const uint32_t built = client_.Status().pipelines_built();
      std::vector<std::unique_ptr<e2e::Process>> probes(8);
      for (auto& probe : probes) probe = Start("hold", variant, 0, socket_);
      Figures sums(4);
      for (const auto& probe : probes) {
        const Figures figures = FiguresOf(*probe);
        for (size_t i = 0; i < sums.size(); ++i) sums[i] += figures.at(i);
      }
      fmt::print("  {:<7} compiled {:3} (the daemon: {})  held {:3}  {:8.1f} ms  {:6.1f} MB\n",
                 variant, sums[0], client_.Status().pipelines_built() - built, sums[1], sums[2],
                 sums[3]);
    }
    fmt::print("  Beside them, once for the host: the daemon {:.1f} MB, its worker {:.1f} MB\n",
               AnonymousMegabytes(std::to_string(daemon_.pid())),
               AnonymousMegabytes(std::to_string(client_.Status().worker_pid())));
  }

 private:
  void Tune(const EmbeddedKernel& kernel) {
    client_.Upload(kernel.spirv);
    v1::Job job = client_.Tune(JobOf(kernel));
    for (int again = 0; again < 2 && job.state() == v1::Job::INCONCLUSIVE; ++again) {
      job = client_.Tune(JobOf(kernel), true);
    }
    if (job.state() != v1::Job::DONE) {
      throw std::runtime_error(
          fmt::format("{} is {}: {}", kernel.name, v1::Job::State_Name(job.state()), job.error()));
    }
    fmt::print("  {:<10} n = {:<5} pinned {}x{} in {:.0f} ms\n", kernel.name, kernel.n,
               job.best().local(0), job.best().local(1), job.wall_ms());
    for (const int axis : {0, 1}) shared_flags_.push_back(std::to_string(job.best().local(axis)));
  }

  std::unique_ptr<e2e::Process> Start(const char* probe, const char* variant, size_t kernel,
                                      const std::filesystem::path& socket) const {
    std::vector<std::string> command = {
        self_, "--probe", probe, "--variant", variant, "--kernel", std::to_string(kernel)};
    command.insert(command.end(), shared_flags_.begin(), shared_flags_.end());
    return std::make_unique<e2e::Process>(
        command, e2e::ProcessOptions{e2e::With(no_disk_cache_, {{"WGTUNE_SOCKET", socket}})});
  }

  const std::filesystem::path self_ = std::filesystem::read_symlink("/proc/self/exe");
  const e2e::Environment no_disk_cache_ = {{"__GL_SHADER_DISK_CACHE", "0"},
                                           {"MESA_SHADER_CACHE_DISABLE", "true"}};
  const e2e::TempFolder folder_;
  const std::filesystem::path socket_ = folder_ / "wgtune.sock";
  e2e::Process daemon_{
      {self_.parent_path() / "wgtuned", "--socket", socket_, "--db", folder_ / "wgtune.db"},
      {no_disk_cache_}};
  e2e::Client client_;
  std::vector<EmbeddedKernel> kernels_;
  std::vector<std::string> shared_flags_;
};

}  // namespace
}  // namespace wgtune::bench

int main(int argc, char** argv) {
  CLI::App app(
      "Measures blob hits, look-ups, first pipelines, Dispatch and sharing among processes.");
  double seconds = 12;
  app.add_option("--seconds", seconds, "How long to repeat the first-pipeline measurement")
      ->capture_default_str();
  wgtune::bench::Probe probe;
  app.option_defaults()->group("");
  app.add_option("--probe", probe.name);
  app.add_option("--variant", probe.variant);
  app.add_option("--device", probe.device);
  app.add_flag("--small", probe.small);
  app.add_option("--kernel", probe.kernel);
  app.add_option("--pins", probe.pins);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    if (!probe.name.empty()) {
      wgtune::bench::RunProbe(probe);
      return 0;
    }
    using wgtune::bench::Completes;
    wgtune::bench::ClientBenchmark benchmark;
    const std::array complete = {Completes([&] { benchmark.CheckBlobs(); }),
                                 Completes([&] { benchmark.TimeLookUps(); }),
                                 Completes([&] { benchmark.TimeFirstPipelines(seconds * 1000); }),
                                 Completes([&] { benchmark.CompareEightProcesses(); }),
                                 Completes([&] { benchmark.TimeDispatches(); })};
    return std::ranges::count(complete, false) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
