#pragma once

#include <absl/time/time.h>
#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "kernel/endpoint/unique_fd.h"
#include "kernel/status/errors.h"
#include "wgtune/worker/worker.grpc.pb.h"

namespace wgtune::service {

using WorkerStub = worker::Worker::Stub;

// One life of the device worker. Thread-safe.
class WorkerProcess {
 public:
  // The worker is killed when the calling thread ends. `timeout` is the deadline of every call.
  static absl::StatusOr<std::shared_ptr<WorkerProcess>> Spawn(absl::Duration timeout);

  pid_t pid() const { return pid_; }
  // It has died or been killed, so every call fails.
  bool lost() const { return lost_; }

  // As in Call(&WorkerStub::Open, request). Unavailable if the worker or its device is gone, and
  // DeadlineExceeded if it hangs; after either it is lost.
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(grpc::Status (WorkerStub::*method)(grpc::ClientContext*,
                                                                const Request&, Reply*),
                             const std::type_identity_t<Request>& request) {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout_));
    Reply reply;
    RETURN_IF_ERROR(Judge((stub_.get()->*method)(&context, request, &reply)));
    return reply;
  }

  // The worker's counters, or none if it is slow to give them. It is not killed for that.
  worker::DescribeReply Counters();

  // Ends the process, and every call to it, at once.
  void Kill();
  // Waits for the process to end, and says how it did. Call once.
  std::string Reap();

 private:
  WorkerProcess(pid_t pid, UniqueFd socket, absl::Duration timeout);

  absl::Status Judge(const grpc::Status& status);

  const pid_t pid_;
  const absl::Duration timeout_;
  // A second descriptor of the channel's socket.
  const UniqueFd socket_;
  std::unique_ptr<WorkerStub> stub_;
  std::atomic<bool> lost_ = false;
  // Keeps a signal from reaching whichever process gets the pid next.
  std::mutex reaping_;
};

}  // namespace wgtune::service
