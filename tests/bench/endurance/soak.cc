#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>
#include <utility>

#include "kernel/endpoint/channel.h"
#include "kernel/endpoint/unix_socket.h"
#include "tests/bench/endurance/endurance.h"
#include "tests/bench/endurance/workload.h"

namespace wgtune::bench {
namespace {

using Clock = std::chrono::steady_clock;
using e2e::Stub;
using std::chrono::milliseconds;

constexpr int kClients = 64;
constexpr uint32_t kPinnedItems = 4096;
// With more, a short job would wait for other short ones rather than for the long one.
constexpr int kMostShortJobs = 4;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double ResidentMiB(pid_t pid) {
  double pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> pages >> pages;
  return pages * getpagesize() / (1 << 20);
}

std::string MedianAndMost(std::vector<double> readings) {
  std::ranges::sort(readings);
  return fmt::format("{:>14.1f}{:>8.1f}", readings[readings.size() / 2], readings.back());
}

class Soak {
 public:
  explicit Soak(e2e::Daemon& daemon) : daemon_(daemon), workload_(daemon) {}

  bool Run(int seconds) {
    while (daemon_.Tune(workload_.ShortJob(kPinnedItems).spec()).state() == v1::Job::INCONCLUSIVE) {
    }
    long_job_ = e2e::Must(daemon_.Call(&Stub::Submit, workload_.LongJob())).id();
    std::vector<std::jthread> clients;
    clients.reserve(kClients);
    for (int seed = 0; seed < kClients; ++seed) {
      clients.emplace_back([this, seed](const std::stop_token& stop) { Mix(stop, seed); });
    }
    fmt::print("{:>8}{:>14}{:>8}{:>14}{:>8}{:>8}\n", "seconds", "daemon MiB", "most", "worker MiB",
               "most", "queued");
    const Clock::time_point start = Clock::now();
    for (int tenth = 1; tenth <= 10; ++tenth) {
      // Buffers come and go with the streams, so a single reading would say little.
      const v1::DaemonStatus status = daemon_.Status();
      std::vector<double> daemon_mib;
      std::vector<double> worker_mib;
      do {
        KeepALongJobRunning();
        daemon_mib.push_back(ResidentMiB(status.pid()));
        worker_mib.push_back(ResidentMiB(status.worker_pid()));
      } while (Clock::now() < start + milliseconds(100) * seconds * tenth);
      fmt::print("{:>8.1f}{}{}{:>8}\n", MillisecondsSince(start) / 1000,
                 MedianAndMost(std::move(daemon_mib)), MedianAndMost(std::move(worker_mib)),
                 status.queued_jobs());
      std::fflush(stdout);
    }
    for (std::jthread& client : clients) client.request_stop();
    clients.clear();
    Count("cancel", daemon_.Call(&Stub::Cancel, AboutJob(long_job_)).status());
    const bool freed = e2e::Eventually([&] { return daemon_.Status().dispatch_streams() == 0; });
    if (!freed) ++errors_["streams of clients that have gone are still open"];
    if (daemon_.Status().worker_restarts() != 0) ++errors_["a worker was lost"];
    return Report();
  }

 private:
  void KeepALongJobRunning() {
    std::this_thread::sleep_for(milliseconds(100));
    v1::ListRequest request;
    request.set_name(workload_.LongJob().spec().name());
    request.set_page_size(1);
    const v1::Job job = e2e::Must(daemon_.Call(&Stub::ListJobs, request)).jobs(0);
    if (job.state() == v1::Job::QUEUED || job.state() == v1::Job::RUNNING) return;
    Count("long job", {absl::StatusCode(job.error_code()), job.error()});
    long_job_ = e2e::Must(daemon_.Call(&Stub::Submit, workload_.LongJob())).id();
  }

  void Mix(const std::stop_token& stop, int seed) {
    std::mt19937 random(seed);
    e2e::Client client;
    Count("connect", client.Connect(daemon_.socket()));
    while (client.channel() && !stop.stop_requested()) {
      std::this_thread::sleep_for(milliseconds(random() % 400));
      const uint32_t items = kPinnedItems + 1 + random() % 256;
      if (const uint32_t draw = random() % 100; draw < 70) {
        Count("look-ups", LookUps(client));
      } else if (draw < 80) {
        const absl::Cleanup leave = [&] { --short_jobs_; };
        if (++short_jobs_ <= kMostShortJobs) Count("tune and watch", Tune(client, items));
      } else if (draw < 85) {
        Count("submit and cancel", SubmitAndCancel(client, items));
      } else if (draw < 94) {
        Count("dispatch", Dispatch(client));
      } else {
        const bool stalls = draw < 97;
        Count(stalls ? "stall and vanish" : "vanish",
              Vanish(milliseconds(stalls ? 2000 : draw % 3)));
      }
    }
  }

  absl::Status LookUps(const e2e::Client& client) {
    const v1::LookUpRequest request = workload_.LookUpOf(kPinnedItems);
    for (int i = 0; i < 10; ++i) {
      const Clock::time_point start = Clock::now();
      ASSIGN_OR_RETURN(const v1::LookUpReply reply, client.Call(&Stub::LookUp, request));
      Time("look-up", start);
      if (reply.source() != v1::LookUpReply::PIN) return absl::InternalError(reply.reason());
    }
    return absl::OkStatus();
  }

  absl::Status Tune(const e2e::Client& client, uint32_t items) {
    const Clock::time_point start = Clock::now();
    ASSIGN_OR_RETURN(v1::Job job, client.Call(&Stub::Submit, workload_.ShortJob(items)));
    bool started = false;
    ASSIGN_OR_RETURN(job, WatchJob(client, job.id(), [&](const v1::Job& state) {
                       if (state.state() == v1::Job::QUEUED || std::exchange(started, true)) return;
                       Time("a short job's wait", start);
                     }));
    Time("a short job, whole", start);
    return {absl::StatusCode(job.error_code()), job.error()};
  }

  absl::Status SubmitAndCancel(const e2e::Client& client, uint32_t items) {
    ASSIGN_OR_RETURN(v1::Job job, client.Call(&Stub::Submit, workload_.ShortJob(items)));
    ASSIGN_OR_RETURN(job, client.Call(&Stub::Cancel, AboutJob(job.id())));
    return {absl::StatusCode(job.error_code()), job.error()};
  }

  v1::DispatchRequest RunAndRead(uint32_t items) const {
    auto request = Parse<v1::DispatchRequest>(R"(run: true reads: "dst")");
    *request.mutable_spec() = workload_.ShortJob(items).spec();
    return request;
  }

  absl::Status Dispatch(const e2e::Client& client) {
    grpc::ClientContext context;
    const auto stream = client.stub().Dispatch(&context);
    stream->WriteLast(RunAndRead(kPinnedItems), {});
    std::string read;
    for (v1::DispatchReply reply; stream->Read(&reply);) read += reply.read().data();
    RETURN_IF_ERROR(FromGrpc(stream->Finish()));
    std::vector<uint32_t> expected(kPinnedItems);
    for (uint32_t i = 0; i < kPinnedItems; ++i) expected[i] = 2 * i;
    const bool right = read.size() == sizeof(uint32_t) * kPinnedItems &&
                       std::memcmp(read.data(), expected.data(), read.size()) == 0;
    return right ? absl::OkStatus() : absl::InternalError("wrong output");
  }

  // Opens a stream of each kind, reads none of them, and cuts the connection without a word.
  absl::Status Vanish(milliseconds stall) {
    ASSIGN_OR_RETURN(UniqueFd socket, endpoint::Dial(daemon_.socket()));
    const UniqueFd plug(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
    const auto stub = v1::Tuner::NewStub(endpoint::ChannelOver(std::move(socket)));
    std::array<grpc::ClientContext, 3> contexts;
    const auto job = stub->Watch(&contexts[0], AboutJob(long_job_));
    const auto pins = stub->WatchPins(&contexts[1], {});
    const auto dispatch = stub->Dispatch(&contexts[2]);
    const bool sent = dispatch->Write(RunAndRead(1 << 19));
    std::this_thread::sleep_for(stall);
    shutdown(plug.get(), SHUT_RDWR);
    return sent ? absl::OkStatus() : FromGrpc(dispatch->Finish());
  }

  void Count(const std::string& action, const absl::Status& status) {
    const std::scoped_lock lock(mutex_);
    ++actions_[action];
    if (!status.ok()) ++errors_[action + ": " + status.ToString()];
  }

  void Time(const std::string& name, Clock::time_point start) {
    const double took_ms = MillisecondsSince(start);
    const std::scoped_lock lock(mutex_);
    times_ms_[name].push_back(took_ms);
  }

  bool Report() {
    fmt::print("\n{:<20}{:>10}{:>12}{:>12}{:>12}\n", "", "count", "median ms", "p99 ms", "most ms");
    for (auto& [name, times] : times_ms_) {
      std::ranges::sort(times);
      fmt::print("{:<20}{:>10}{:>12.2f}{:>12.2f}{:>12.2f}\n", name, times.size(),
                 times[times.size() / 2], times[times.size() * 99 / 100], times.back());
    }
    for (const auto& [action, count] : actions_) fmt::print("{:<20}{:>10}\n", action, count);
    fmt::print("\n{} kinds of error\n", errors_.size());
    for (const auto& [error, count] : errors_) fmt::print("{:>8} {}\n", count, error);
    return errors_.empty();
  }

  e2e::Daemon& daemon_;
  const Workload workload_;
  std::atomic<uint32_t> long_job_ = 0;
  std::atomic<int> short_jobs_ = 0;
  std::mutex mutex_;
  std::map<std::string, int> actions_;
  std::map<std::string, int> errors_;
  std::map<std::string, std::vector<double>> times_ms_;
};

}  // namespace

bool RunSoak(e2e::Daemon& daemon, int seconds) { return Soak(daemon).Run(seconds); }

}  // namespace wgtune::bench
