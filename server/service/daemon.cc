#include "server/service/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <csignal>

#include "kernel/endpoint/paths.h"
#include "server/service/health_service.h"
#include "server/service/job_runner.h"
#include "server/service/listener.h"
#include "server/service/tuner_service.h"

namespace wgtune::service {
namespace {

constexpr int kMaxRequestBytes = 16 << 20;

// Returns a descriptor that is readable once the daemon has been told to stop.
UniqueFd SetUpProcess() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("wgtuned"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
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
  for (std::filesystem::path* path : {&settings.socket, &settings.database}) {
    std::error_code error;
    *path = std::filesystem::absolute(*path, error);
    if (!error) std::filesystem::create_directories(path->parent_path(), error);
    if (error)
      return BadInput("cannot create the folder of {}: {}", path->string(), error.message());
  }
  return absl::OkStatus();
}

std::unique_ptr<grpc::Server> StartServer(grpc::Service& tuner, grpc::Service& health) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&tuner).RegisterService(&health);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // By default a thread is made and ended for every few calls, and each wakes every ten seconds.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, INT_MAX);
  return builder.BuildAndStart();
}

// Hands clients to gRPC until the daemon is told to stop, or has been idle for long enough.
void AcceptClients(Listener& listener, int stop_fd, grpc::Server& server, Parts& parts) {
  const absl::Duration idle_exit = absl::Seconds(parts.settings.idle_exit_s);
  // gRPC does not say when a connection ends, so a second descriptor of each is watched here.
  std::vector<UniqueFd> clients;
  absl::Time last_left = absl::Now();
  bool full = false;
  while (true) {
    int timeout_ms = -1;
    if (idle_exit > absl::ZeroDuration() && clients.empty()) {
      const absl::Duration idle = absl::Now() - std::max(last_left, parts.queue.idle_since());
      if (idle >= idle_exit) return;
      timeout_ms = 1 + absl::ToInt64Milliseconds(std::min(idle_exit - idle, idle_exit));
    }
    if (full) timeout_ms = 1000;
    std::vector<pollfd> watched = {{stop_fd, POLLIN}, {full ? -1 : listener.fd(), POLLIN}};
    for (const UniqueFd& client : clients) watched.push_back({client.get(), POLLRDHUP});
    poll(watched.data(), watched.size(), timeout_ms);
    if (watched[0].revents != 0) return;

    full = false;
    for (size_t index = clients.size(); index-- > 0;) {
      if (watched[index + 2].revents == 0) continue;
      clients.erase(clients.begin() + index);
      last_left = absl::Now();
      parts.feed.Nudge();
    }
    if (watched[1].revents == 0) continue;
    absl::StatusOr<Listener::Client> client = listener.Accept();
    full = !client.ok();
    if (full) spdlog::warn("{}", MessageOf(client.status()));
    if (full || !client->connection.valid()) continue;
    UniqueFd twin = IntroduceConnection(client->connection.get(), client->caller);
    if (!twin.valid()) continue;
    clients.push_back(std::move(client->connection));
    grpc::AddInsecureChannelFromFd(&server, twin.Release());
  }
}

}  // namespace

absl::Status RunDaemon(Settings settings) {
  const UniqueFd stop = SetUpProcess();
  RETURN_IF_ERROR(ResolvePaths(settings));
  ASSIGN_OR_RETURN(const auto listener, Listener::Open(settings.socket));
  // Opening the device takes longest, so all the rest happens meanwhile.
  Supervisor supervisor(absl::Seconds(settings.worker_timeout_s));
  ASSIGN_OR_RETURN(const auto store, storage::Store::Open(settings.database));
  Parts parts = {settings, *store, supervisor};
  const JobRunner runner(*store, supervisor, parts.queue, parts.admission, parts.retuner,
                         parts.feed, parts.janitor);
  const std::unique_ptr<grpc::Service> tuner = MakeTunerService(parts);
  const std::unique_ptr<grpc::Service> health = MakeHealthService(parts.feed);
  const std::unique_ptr<grpc::Server> server = StartServer(*tuner, *health);
  spdlog::info("wgtuned {} is listening on {}", settings.version, settings.socket.string());

  AcceptClients(*listener, stop.get(), *server, parts);

  spdlog::info("stopping");
  listener->Close();
  // The queue stops first, so that the worker's death is not held against the running job.
  parts.queue.Stop();
  parts.feed.Stop();
  supervisor.Stop();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(50));
  return absl::OkStatus();
}

}  // namespace wgtune::service
