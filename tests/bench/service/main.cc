// Times every RPC and every query of the command line, on a small store and on a large one.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/synchronization/mutex.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "tests/bench/service/empty_server.h"
#include "tests/bench/service/filled_store.h"
#include "tests/bench/service/own_vulkan.h"

ABSL_FLAG(uint32_t, pins, 100'000, "Pins in the large store; each comes with 100 samples");
ABSL_FLAG(std::string, empty_server, "", "Internal: serve empty calls on this socket");

namespace wgtune::bench {
namespace {

using e2e::Must;
using e2e::Stub;
using Step = std::function<void()>;

double MicrosecondsOf(const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// Prints a row, and returns its median.
double Report(const std::string& name, std::vector<double> times_us) {
  std::ranges::sort(times_us);
  const double median = times_us[times_us.size() / 2];
  fmt::print("  {:<44}{:>12.0f}{:>12.0f}\n", name, median, times_us[times_us.size() * 99 / 100]);
  return median;
}

void Time(const std::string& name, size_t count, const Step& step) {
  std::vector<double> times_us(count);
  for (double& time_us : times_us) time_us = MicrosecondsOf(step);
  Report(name, std::move(times_us));
}

void Require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

template <typename Reply, typename Open>
std::vector<Reply> ReadAll(Open open) {
  grpc::ClientContext context;
  const auto reader = open(&context);
  std::vector<Reply> replies;
  for (Reply reply; reader->Read(&reply);) replies.push_back(reply);
  Require(reader->Finish().ok(), "a stream failed");
  return replies;
}

class Run {
 public:
  explicit Run(uint32_t pins) : store_(daemon_, pins) {}

  void All(const e2e::Client& empty) {
    fmt::print("\n{} pins, {} MB{:>38}{:>12}\n", store_.pins(),
               std::filesystem::file_size(daemon_.database()) >> 20, "median us", "p99 us");
    Time("start to the first reply (polled at 10 ms)", 1, [&] { daemon_.Start(); });
    daemon_.Status();
    Queries();
    Changes();
    Dispatches();
    Commands();
    LookUps("", empty);
    // A fast GPU finishes one in seconds.
    std::array<uint32_t, 20> sweeps{};
    for (uint32_t& id : sweeps) id = Must(daemon_.Submit(Sweep(), /*force=*/true)).id();
    LookUps(" during a sweep", empty);
    Require(daemon_.Status().queued_jobs() != 0, "the sweeps ended too soon");
    for (const uint32_t id : sweeps) Must(daemon_.Call(&Stub::Cancel, With<v1::JobRequest>(id)));
    Idle();
  }

 private:
  template <typename Request>
  static Request With(uint32_t id) {
    Request request;
    request.set_id(id);
    return request;
  }

  uint32_t AnyId() { return 1 + random_() % store_.pins(); }

  v1::LookUpRequest AnyLookUp(uint32_t extra_items = 0) {
    v1::LookUpRequest request;
    *request.mutable_problem() = store_.ProblemOf(AnyId() - 1);
    request.mutable_problem()->set_global(0, request.problem().global(0) + extra_items);
    return request;
  }

  v1::JobSpec Sweep() const {
    v1::JobSpec spec = store_.spec();
    (*spec.mutable_sizes())["n"] = 1 << 20;
    for (int size = 33; size <= 1024; ++size)
      spec.mutable_space()->add_local_x(std::to_string(size));
    spec.set_exhaustive(true);
    return spec;
  }

  template <typename Method, typename MakeRequest>
  void TimeCall(const std::string& name, Method method, MakeRequest request) {
    Time(name, 300, [&] { Must(daemon_.Call(method, request())); });
  }

  void Queries() {
    const std::string module = store_.spec().module_sha256();
    const auto parsed = [&]<typename Request>(const Request& /*type*/, const std::string& text) {
      return [request = Parse<Request>(text)] { return request; };
    };
    TimeCall("GetStatus", &Stub::GetStatus, parsed(v1::GetStatusRequest(), ""));
    TimeCall("ListDevices", &Stub::ListDevices, parsed(v1::ListDevicesRequest(), ""));
    TimeCall("ListJobs, a page of 100", &Stub::ListJobs, parsed(v1::ListRequest(), ""));
    TimeCall("ListJobs by name", &Stub::ListJobs, parsed(v1::ListRequest(), "name: 'copy50'"));
    TimeCall("ListPins, a page of 100", &Stub::ListPins, parsed(v1::ListRequest(), ""));
    TimeCall("ListPins by name", &Stub::ListPins, parsed(v1::ListRequest(), "name: 'copy50'"));
    TimeCall("Inspect", &Stub::Inspect,
             parsed(v1::InspectRequest(), "module_sha256: '" + module + "'"));
    TimeCall("FindMissing", &Stub::FindMissing,
             parsed(v1::FindMissingRequest(), "sha256: '" + module + "'"));
    TimeCall("GetJob", &Stub::GetJob, [&] { return With<v1::JobRequest>(AnyId()); });
    TimeCall("GetPin", &Stub::GetPin, [&] { return With<v1::PinRequest>(AnyId()); });
    TimeCall("LookUp, nearest", &Stub::LookUp, [&] { return AnyLookUp(32); });
    TimeCall("LookUp, no legal pin", &Stub::LookUp, [&] { return AnyLookUp(1); });
    TimeCall("GetPipeline", &Stub::GetPipeline, [&] {
      v1::GetPipelineRequest request;
      *request.mutable_look_up() = AnyLookUp();
      return request;
    });
    Time("Watch, a finished job", 300, [&] { daemon_.Await(AnyId()); });
    Time("WatchPins, to its first message", 100, [&] {
      grpc::ClientContext context;
      v1::PinChange change;
      Require(daemon_.stub().WatchPins(&context, {})->Read(&change), "WatchPins failed");
    });
    Time("Download", 300, [&, request = Parse<v1::DownloadRequest>("sha256: '" + module + "'")] {
      ReadAll<v1::Chunk>([&](auto* context) { return daemon_.stub().Download(context, request); });
    });
  }

  void Changes() {
    Time("Submit, answered from the store", 100,
         [&] { Require(Must(daemon_.Submit(store_.spec())).from_store(), "not from the store"); });
    std::string content(1 << 20, 'x');
    Time("Upload of 1 MiB", 30, [&] { daemon_.Upload(content.append("x")); });

    std::vector<v1::ExportRecord> records;
    Time("Export by name", 100, [&, request = Parse<v1::ExportRequest>("names: 'tuned'")] {
      records = ReadAll<v1::ExportRecord>(
          [&](auto* context) { return daemon_.stub().Export(context, request); });
    });
    v1::ImportReply imported;
    Time("Import of 10 pins", 1, [&] {
      grpc::ClientContext context;
      const auto writer = daemon_.stub().Import(&context, &imported);
      for (const v1::ExportRecord& record : records) writer->Write(record);
      Require(writer->WritesDone() && writer->Finish().ok(), "Import failed");
    });
    for (const v1::Job& job : imported.jobs()) daemon_.Await(job.id());

    std::vector<double> submit_us, cancel_us, unpin_us;
    v1::JobSpec spec = store_.spec();
    for (int n = 1; n <= 20; ++n) {
      (*spec.mutable_sizes())["n"] = n;
      v1::Job job;
      submit_us.push_back(MicrosecondsOf([&] { job = Must(daemon_.Submit(spec)); }));
      job = daemon_.Await(job.id());
      cancel_us.push_back(MicrosecondsOf(
          [&] { Must(daemon_.Call(&Stub::Cancel, With<v1::JobRequest>(job.id()))); }));
      if (job.state() != v1::Job::DONE) continue;
      unpin_us.push_back(MicrosecondsOf(
          [&] { Must(daemon_.Call(&Stub::Unpin, With<v1::PinRequest>(job.pin_id()))); }));
    }
    Report("Submit, synced", submit_us);
    Report("Cancel, a finished job", cancel_us);
    if (!unpin_us.empty()) Report("Unpin, synced", unpin_us);
  }

  void Dispatches() {
    grpc::ClientContext context;
    const auto stream = daemon_.stub().Dispatch(&context);
    v1::DispatchRequest request;
    *request.mutable_spec() = store_.spec();
    request.set_run(true);
    v1::DispatchReply reply;
    const Step exchange = [&] {
      Require(stream->Write(request) && stream->Read(&reply), "Dispatch failed");
    };
    Time("Dispatch, the first request", 1, exchange);
    request.clear_spec();
    std::vector<double> overhead_us(2000);
    for (double& time_us : overhead_us) {
      time_us = MicrosecondsOf(exchange);
      time_us -= reply.time_us();
    }
    Report("Dispatch, beyond the kernel's time", overhead_us);
  }

  void Commands() {
    const std::vector<std::vector<std::string>> commands = {
        {"status"},          {"devices"},        {"jobs"},
        {"jobs", "copy50"},  {"pins"},           {"show"},
        {"pins", "copy50"},  {"show", "copy50"}, {"history", "copy50"},
        {"export", "copy50"}};
    for (std::vector<std::string> command : commands) {
      const std::string name = fmt::format("wgtune {}", fmt::join(command, " "));
      command.insert(command.begin(), e2e::ProgramPath("wgtune"));
      Time(name, 15, [&] {
        const e2e::Finished run =
            e2e::RunProgram(command, {.environment = daemon_.ClientEnvironment()});
        Require(run.status == 0, name + ": " + run.err);
      });
    }
  }

  // The kinds of call take turns, so that all meet the same load. A random pin of the large store
  // is nearly always read from SQLite, and one that was asked for 100 turns ago from memory.
  void LookUps(const std::string& when, const e2e::Client& empty) {
    const auto time_us = [&](const e2e::Client& client, const v1::LookUpRequest& request) {
      v1::LookUpReply reply;
      const double elapsed_us =
          MicrosecondsOf([&] { reply = Must(client.Call(&Stub::LookUp, request)); });
      Require(&client == &empty || reply.source() == v1::LookUpReply::PIN, "a pin was not found");
      return elapsed_us;
    };
    std::vector<v1::LookUpRequest> asked;
    std::vector<double> empty_us, random_us, again_us;
    for (int turn = 0; turn < 5000; ++turn) {
      asked.push_back(AnyLookUp());
      empty_us.push_back(time_us(empty, asked.back()));
      random_us.push_back(time_us(daemon_, asked.back()));
      empty_us.push_back(time_us(empty, asked.back()));
      again_us.push_back(time_us(daemon_, asked[std::max(turn - 100, 0)]));
    }
    const double floor_us = Report("an empty call" + when, empty_us);
    const double random = Report("LookUp, a random pin" + when, random_us) / floor_us;
    const double again = Report("LookUp, a pin again" + when, again_us) / floor_us;
    fmt::print("    over an empty call: {:.2f}x and {:.2f}x\n", random, again);
  }

  void Idle() {
    const auto process = std::filesystem::path("/proc") / std::to_string(daemon_.process().pid());
    const auto cpu_us = [&] {
      clockid_t clock = 0;
      timespec time = {};
      Require(clock_getcpuclockid(daemon_.process().pid(), &clock) == 0, "no CPU clock");
      clock_gettime(clock, &time);
      return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
    };
    std::this_thread::sleep_for(std::chrono::seconds(2));
    const double before_us = cpu_us();
    std::this_thread::sleep_for(std::chrono::seconds(5));
    const std::string status = e2e::ReadFile(process / "status");
    fmt::print("  idle: {:.0f} us of CPU a second, {} MB resident\n", (cpu_us() - before_us) / 5,
               std::stol(status.substr(status.find("VmRSS:") + 6)) >> 10);
  }

  e2e::Daemon daemon_{{.environment = OwnVulkan(), .expect_validation = false}};
  FilledStore store_;
  std::minstd_rand random_;
};

}  // namespace
}  // namespace wgtune::bench

int main(int argc, char** argv) try {
  namespace e2e = wgtune::e2e;
  absl::ParseCommandLine(argc, argv);
  // As in the daemon, so that the empty call is no slower than it need be.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (const std::string socket = absl::GetFlag(FLAGS_empty_server); !socket.empty()) {
    wgtune::bench::ServeEmptyLookUps(socket);
  }
  const e2e::TempFolder folder;
  const e2e::Process server({"/proc/self/exe", "--empty_server", folder / "empty.sock"});
  e2e::Client empty;
  if (!e2e::Eventually([&] { return empty.Connect(folder / "empty.sock").ok(); })) return 1;
  for (const uint32_t pins : {100U, absl::GetFlag(FLAGS_pins)}) wgtune::bench::Run(pins).All(empty);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
