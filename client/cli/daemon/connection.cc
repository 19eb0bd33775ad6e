#include "client/cli/daemon/connection.h"

#include <unistd.h>

#include <random>
#include <thread>

#include "kernel/endpoint/channel.h"
#include "kernel/endpoint/paths.h"
#include "kernel/endpoint/unix_socket.h"

namespace wgtune::cli {
namespace {

// Any other outcome is left for the command's own call to meet and report.
bool OnlyServesLookUps(const std::filesystem::path& socket) {
  const auto channel = endpoint::Connect(socket);
  if (!channel.ok()) return false;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(10));
  v1::ListRequest request;
  request.set_page_size(1);
  v1::ListPinsReply reply;
  return v1::Tuner::NewStub(*channel)->ListPins(&context, request, &reply).error_code() ==
         grpc::PERMISSION_DENIED;
}

}  // namespace

void Connection::Prepare() {
  if (!prepared_) prepared_ = FindOrStart();
}

void Connection::PrepareToTune(const std::string& device) {
  Prepare();
  v1::WakeRequest request;
  request.set_device(device);
  // It is only a hint, and the calls that follow report what is wrong.
  if (!starting_) Call(&Stub::Wake, request).IgnoreError();
}

absl::Status Connection::FindOrStart() {
  ASSIGN_OR_RETURN(endpoint::Location location, endpoint::Locate(socket_));
  if (location.is_systems && OnlyServesLookUps(location.socket)) {
    ASSIGN_OR_RETURN(location.socket, endpoint::UserSocket());
    location.is_users = true;
    fmt::print(stderr,
               "wgtune: the system's daemon lets you only look up, so this uses your own; "
               "applications get its pins with WGTUNE_SOCKET={}\n",
               location.socket.string());
  }
  socket_ = location.socket;
  absl::StatusOr<UniqueFd> connection = endpoint::Dial(location.socket);
  if (connection.ok()) {
    connected_ = *std::move(connection);
  } else if (location.is_users) {
    ASSIGN_OR_RETURN(starting_, UserDaemon::Start(location.socket));
  } else {
    const bool closed = access(location.socket.c_str(), W_OK) != 0 && errno == EACCES;
    return Error(absl::StatusCode::kUnavailable,
                 "{}; {}, or name no socket to have one started for you",
                 MessageOf(connection.status()),
                 closed ? "have its owner run it with --group" : "start wgtuned there");
  }
  return absl::OkStatus();
}

absl::StatusOr<Stub*> Connection::Connect() {
  if (stub_) return stub_.get();
  Prepare();
  if (!prepared_->ok()) return absl::UnavailableError(prepared_->message());
  if (starting_) {
    ASSIGN_OR_RETURN(connected_, starting_->AwaitConnection());
  }
  stub_ = v1::Tuner::NewStub(endpoint::ChannelOver(std::move(connected_)));
  return stub_.get();
}

absl::StatusOr<v1::Job> Connection::Submit(v1::SubmitRequest request) {
  constexpr int kRetries = 10;
  constexpr std::chrono::milliseconds kPause(300);
  RETURN_IF_ERROR(Connect().status());
  std::random_device random;
  request.set_request_id(
      fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random()));
  absl::StatusOr<v1::Job> job = Call(&Stub::Submit, request, /*patient=*/true);
  for (int retry = 0; retry < kRetries && absl::IsUnavailable(job.status()); ++retry) {
    std::this_thread::sleep_for(kPause);
    // Only the same daemon knows the id and has the uploads, so no other is looked for.
    absl::StatusOr<UniqueFd> connection = endpoint::Dial(socket_);
    if (!connection.ok()) continue;
    stub_ = v1::Tuner::NewStub(endpoint::ChannelOver(*std::move(connection)));
    job = Call(&Stub::Submit, request, /*patient=*/true);
  }
  return job;
}

absl::Status Connection::Outcome(const grpc::Status& status) const {
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return Error(absl::StatusCode::kUnavailable, "the daemon at {} gave no answer in {} s", socket_,
                 kQueryTimeout.count());
  }
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    return Error(absl::StatusCode::kUnavailable, "lost the daemon at {}: {}", socket_,
                 starting_ ? starting_->LastWords() : status.error_message());
  }
  return FromGrpc(status);
}

}  // namespace wgtune::cli
