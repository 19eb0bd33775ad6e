#include "server/service/daemon.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <future>

#include "kernel/endpoint/paths.h"
#include "server/service/job_runner.h"
#include "server/service/logging.h"
#include "server/service/metrics.h"
#include "server/service/reception.h"
#include "server/service/systemd_watchdog.h"

namespace wgtune::service {
namespace {

// Returns a descriptor that is readable once the daemon has been told to stop.
UniqueFd SetUpProcess() {
  umask(S_IRWXG | S_IRWXO);
  signal(SIGPIPE, SIG_IGN);
  // A parent that ignores this would pass that on, and the worker could not be waited for.
  signal(SIGCHLD, SIG_DFL);
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigaddset(&stop, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  return UniqueFd(signalfd(-1, &stop, SFD_CLOEXEC));
}

absl::Status ResolvePaths(Settings& settings) {
  if (settings.socket.empty()) {
    ASSIGN_OR_RETURN(settings.socket, endpoint::UserSocket());
  }
  if (settings.database.empty()) {
    ASSIGN_OR_RETURN(settings.database, endpoint::UserDatabase());
  }
  std::error_code error;
  settings.socket = std::filesystem::absolute(settings.socket, error);
  if (!error) settings.database = std::filesystem::absolute(settings.database, error);
  if (!error) std::filesystem::create_directories(settings.database.parent_path(), error);
  if (error) {
    return BadInput("cannot create the folder of {}: {}", settings.database.string(),
                    error.message());
  }
  return absl::OkStatus();
}

// Returns once the daemon has been told to stop, or has been idle for long enough.
absl::Status ServeClients(Parts& parts, Listener& listener, AccessPolicy policy, int stop_fd,
                          std::optional<Reception>& reception) {
  ASSIGN_OR_RETURN(auto tuners, RpcServer::Start(parts, Audience::kTuners));
  reception.emplace(parts, listener, policy, std::move(tuners));
  spdlog::info("wgtuned {} is listening on {}", parts.settings.version, listener.path().string());
  sd_notify(0, "READY=1");
  const std::jthread watchdog = StartWatchdog(listener.path());
  reception->Run(stop_fd);
  spdlog::info("stopping");
  sd_notify(0, "STOPPING=1");
  return absl::OkStatus();
}

// gRPC waits without end to finish a write to a client that has stopped reading. The store needs no
// closing to be whole.
void DismissClients(std::optional<Reception>& reception) {
  const std::future<void> dismissed = std::async(std::launch::async, [&] { reception.reset(); });
  if (dismissed.wait_for(std::chrono::seconds(2)) == std::future_status::ready) return;
  spdlog::warn("exiting without waiting for a client that does not read");
  _exit(0);
}

}  // namespace

absl::Status RunDaemon(Settings settings) {
  const UniqueFd stop = SetUpProcess();
  StartLogging(settings.log_level);
  ASSIGN_OR_RETURN(const AccessPolicy policy, AccessPolicy::Make(settings.group));
  RETURN_IF_ERROR(ResolvePaths(settings));
  ASSIGN_OR_RETURN(const auto listener, Listener::Open(settings.socket, policy.shared()));
  settings.socket = listener->path();
  // Opening the device takes longest, so all the rest happens meanwhile.
  Supervisor supervisor(absl::Seconds(settings.worker_timeout_s));
  ASSIGN_OR_RETURN(const auto store, storage::Store::Open(settings.database));
  Parts parts = {settings, *store, supervisor};
  const JobRunner runner(parts);
  // These two end last, once nothing is left for which their calls could wait.
  std::optional<Reception> reception;
  const absl::StatusOr<std::shared_ptr<void>> metrics = ServeMetrics(parts);
  const absl::Status served = metrics.ok()
                                  ? ServeClients(parts, *listener, policy, stop.get(), reception)
                                  : metrics.status();

  listener->Close();
  // The queue stops first, so that the worker's death is not held against the running job.
  parts.queue.Stop();
  parts.feed.Stop();
  parts.workers.Stop();
  DismissClients(reception);
  return served;
}

}  // namespace wgtune::service
