#pragma once

#include <absl/time/time.h>
#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "kernel/endpoint/unique_fd.h"
#include "kernel/status/errors.h"
#include "server/service/call_timer.h"
#include "wgtune/worker/worker.grpc.pb.h"

namespace wgtune::service {

using WorkerStub = worker::Worker::Stub;

// One life of the device worker. Thread-safe.
class WorkerProcess {
 public:
  // The worker is killed when the calling thread ends. `timeout` is the longest that any call may
  // take, and `device` a place in the list of devices.
  static absl::StatusOr<std::shared_ptr<WorkerProcess>> Spawn(absl::Duration timeout,
                                                              uint32_t device);

  absl::Duration timeout() const { return timeout_; }
  pid_t pid() const { return pid_; }
  // It has died or been killed, so every call fails.
  bool lost() const { return lost_; }

  // As in Call(&WorkerStub::Open, request). Unavailable if the worker or its device is gone, and
  // DeadlineExceeded if it hangs; after either it is lost. The time that `session` waits for the
  // GPU's lock does not count.
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(grpc::Status (WorkerStub::*method)(grpc::ClientContext*,
                                                                const Request&, Reply*),
                             const std::type_identity_t<Request>& request, uint64_t session = 0,
                             absl::Duration patience = absl::InfiniteDuration()) {
    grpc::ClientContext context;
    const CallTimer::Watch watch(timer_, std::min(patience, timeout_), session);
    Reply reply;
    const grpc::Status status = (stub_.get()->*method)(&context, request, &reply);
    if (!status.ok()) return watch.expired() ? Hang(patience) : Judge(status);
    return reply;
  }

  // The same for Run, but this thread stays awake for the first `poll`, since waking it takes
  // longer than many kernels.
  absl::StatusOr<worker::RunReply> Run(const worker::RunRequest& request, absl::Duration patience,
                                       absl::Duration poll);

  // The worker's counters, or none if it is slow to give them. It is not killed for that.
  worker::DescribeReply Counters();

  // Ends the process, and every call to it, at once.
  void Kill();
  // Waits for the process to end, and says how it did. Call once.
  std::string Reap();

 private:
  WorkerProcess(pid_t pid, UniqueFd socket, absl::Duration timeout);

  absl::Status Hang(absl::Duration patience) const;
  absl::Status Judge(const grpc::Status& status);

  const pid_t pid_;
  const absl::Duration timeout_;
  // A second descriptor of the channel's socket.
  const UniqueFd socket_;
  std::unique_ptr<WorkerStub> stub_;
  std::atomic<bool> lost_ = false;
  // Keeps a signal from reaching whichever process gets the pid next.
  std::mutex reaping_;
  CallTimer timer_;
};

}  // namespace wgtune::service
