#pragma once

#include <grpcpp/grpcpp.h>

#include <optional>

#include "client/cli/daemon/user_daemon.h"
#include "kernel/status/grpc_status.h"
#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::cli {

using Stub = v1::Tuner::Stub;

// The way to the daemon. Every error that means "no daemon" is Unavailable.
class Connection {
 public:
  // `socket` is the value of --socket, or empty.
  explicit Connection(std::string socket) : socket_(std::move(socket)) {}

  // Finds the daemon, or starts the user's, without waiting for it: call this before other slow
  // work, so that the device opens meanwhile. Connect() reports any failure.
  void Prepare();
  // Prepare, for a command that will time kernels: a daemon that was running wakes its GPU.
  void PrepareToTune(const std::string& device);
  // Thread-safe once it has succeeded.
  absl::StatusOr<Stub*> Connect();

  // A unary call. Only one that is `patient` may take long.
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                          Reply*),
                             const std::type_identity_t<Request>& request, bool patient = false) {
    ASSIGN_OR_RETURN(Stub* const stub, Connect());
    grpc::ClientContext context;
    if (!patient) context.set_deadline(std::chrono::system_clock::now() + kQueryTimeout);
    Reply reply;
    RETURN_IF_ERROR(Outcome((stub->*method)(&context, request, &reply)));
    return reply;
  }

  // Submits under a request id, and so can try again if the daemon restarts during the call. Not
  // thread-safe.
  absl::StatusOr<v1::Job> Submit(v1::SubmitRequest request);

  // The status of a call, in words for the user.
  absl::Status Outcome(const grpc::Status& status) const;

 private:
  static constexpr std::chrono::seconds kQueryTimeout{60};

  absl::Status FindOrStart();

  std::string socket_;
  std::optional<absl::Status> prepared_;
  std::optional<UserDaemon> starting_;
  UniqueFd connected_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace wgtune::cli
