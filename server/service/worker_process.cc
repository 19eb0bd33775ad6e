#include "server/service/worker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>

#include "kernel/endpoint/channel.h"
#include "kernel/status/grpc_status.h"
#include "server/service/worker_launch.h"

namespace wgtune::service {
namespace {

// Returns an errno, or 0.
int SpawnSelf(int socket, uint32_t device, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kWorkerFd);
  // In a session of its own, a Ctrl-C that stops the daemon does not look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);

  const std::string place = std::to_string(device);
  const char* const arguments[] = {"wgtuned", kWorkerFlag, place.c_str(), nullptr};
  const int error = posix_spawn(&pid, "/proc/self/exe", &files, &attributes,
                                const_cast<char* const*>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

absl::StatusOr<std::shared_ptr<WorkerProcess>> WorkerProcess::Spawn(absl::Duration timeout,
                                                                    uint32_t device) {
  const auto failure = [](int error) {
    return Error(absl::StatusCode::kResourceExhausted, "cannot start the device worker: {}",
                 std::strerror(error));
  };
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
    return failure(errno);
  }
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  pid_t pid = 0;
  if (const int error = SpawnSelf(theirs.get(), device, pid); error != 0) return failure(error);
  return std::shared_ptr<WorkerProcess>(new WorkerProcess(pid, std::move(ours), timeout));
}

WorkerProcess::WorkerProcess(pid_t pid, UniqueFd socket, absl::Duration timeout)
    : pid_(pid),
      timeout_(timeout),
      socket_(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)),
      timer_(
          [this] {
            const worker::DescribeReply reply = Counters();
            return std::vector<uint64_t>(reply.waiting_sessions().begin(),
                                         reply.waiting_sessions().end());
          },
          [this] { Kill(); }) {
  stub_ = worker::Worker::NewStub(endpoint::ChannelOver(std::move(socket)));
}

absl::Status WorkerProcess::Hang(absl::Duration patience) const {
  return Error(absl::StatusCode::kDeadlineExceeded, "the device gave no answer in {:.1f} s{}",
               absl::ToDoubleSeconds(std::min(patience, timeout_)),
               patience < timeout_ ? "" : "; if it is only slow, raise wgtuned --worker-timeout");
}

absl::Status WorkerProcess::Judge(const grpc::Status& status) {
  if (status.error_code() == grpc::UNAVAILABLE || (lost_ && !status.ok())) {
    Kill();
    return Error(absl::StatusCode::kUnavailable, "the device worker died ({})",
                 status.error_message());
  }
  return FromGrpc(status);
}

absl::StatusOr<worker::RunReply> WorkerProcess::Run(const worker::RunRequest& request,
                                                    absl::Duration patience, absl::Duration poll) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  const CallTimer::Watch watch(timer_, std::min(patience, timeout_), request.session());
  worker::RunReply reply;
  grpc::Status status;
  const auto call = stub_->AsyncRun(&context, request, &queue);
  call->Finish(&reply, &status, &reply);
  const absl::Time sleep_at = absl::Now() + poll;
  void* tag = nullptr;
  bool ok = false;
  while (queue.AsyncNext(&tag, &ok,
                         absl::Now() < sleep_at ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
                                                : gpr_inf_future(GPR_CLOCK_MONOTONIC)) ==
         grpc::CompletionQueue::TIMEOUT) {
  }
  if (!status.ok()) return watch.expired() ? Hang(patience) : Judge(status);
  return reply;
}

worker::DescribeReply WorkerProcess::Counters() {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(2)));
  worker::DescribeReply reply;
  stub_->Describe(&context, {}, &reply);
  return reply;
}

void WorkerProcess::Kill() {
  const std::lock_guard lock(reaping_);
  if (lost_.exchange(true)) return;
  kill(pid_, SIGKILL);
  // A process that is stuck in a driver can take seconds to die and close its end.
  shutdown(socket_.get(), SHUT_RDWR);
}

std::string WorkerProcess::Reap() {
  siginfo_t end = {};
  while (waitid(P_PID, pid_, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  Kill();
  waitpid(pid_, nullptr, 0);
  return end.si_code == CLD_EXITED ? fmt::format("exit status {}", end.si_status)
                                   : strsignal(end.si_status);
}

}  // namespace wgtune::service
