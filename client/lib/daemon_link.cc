#include "client/lib/daemon_link.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <csignal>

#include "kernel/digest/sha256.h"
#include "kernel/endpoint/channel.h"
#include "kernel/endpoint/paths.h"
#include "kernel/status/grpc_status.h"

namespace wgtune::lib {
namespace {

// The pause before reconnecting doubles from 50 ms up to 1.6 s.
constexpr std::chrono::milliseconds kFirstPause(50);
constexpr int kMostDoublings = 5;

}  // namespace

template <typename Reply, typename Request, typename Method>
absl::StatusOr<Reply> DaemonLink::Exchange::Call(Method method, const Request& request,
                                                 bool must_answer) const {
  RETURN_IF_ERROR(stub_.status());
  grpc::ClientContext context;
  // On the monotonic clock, so that setting the time of day cannot stretch the wait.
  const std::chrono::nanoseconds left = deadline_ - std::chrono::steady_clock::now();
  context.set_deadline(gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
  Reply reply;
  absl::Status status = FromGrpc(((**stub_).*method)(&context, request, &reply));
  if (status.ok()) {
    const std::lock_guard lock(link_->mutex_);
    link_->failures_ = 0;
    return reply;
  }
  const bool late = absl::IsDeadlineExceeded(status);
  if (late) status = link_->TimedOut();
  if (must_answer && (late || absl::IsUnavailable(status))) link_->GiveUp(stub_->get(), status);
  return absl::UnavailableError(status.message());
}

absl::StatusOr<v1::LookUpReply> DaemonLink::Exchange::LookUp(
    const v1::LookUpRequest& request) const {
  return Call<v1::LookUpReply>(&v1::Tuner::Stub::LookUp, request, true);
}

absl::StatusOr<v1::GetPipelineReply> DaemonLink::Exchange::GetPipeline(
    const v1::GetPipelineRequest& request) const {
  return Call<v1::GetPipelineReply>(&v1::Tuner::Stub::GetPipeline, request, request.no_wait());
}

DaemonLink::DaemonLink(const std::string& socket, std::chrono::milliseconds timeout)
    : timeout_(timeout) {
  // The environment is read here and not on the thread, where it would race with setenv.
  const absl::StatusOr<endpoint::Location> location = endpoint::Locate(socket);
  if (!location.ok() || location->is_users) sockets_.push_back(endpoint::SystemSocket());
  if (location.ok()) sockets_.push_back(location->socket);
  thread_ = std::thread([this] { Run(); });
}

DaemonLink::~DaemonLink() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (watch_ != nullptr) watch_->TryCancel();
  }
  changed_.notify_all();
  thread_.join();
}

DaemonLink::Epoch& DaemonLink::EpochOf(const std::string& module_sha256) {
  return epochs_[std::hash<std::string>()(module_sha256) % epochs_.size()];
}

DaemonLink::Exchange DaemonLink::Begin(const Epoch& epoch) {
  Exchange exchange;
  exchange.link_ = this;
  exchange.deadline_ = std::chrono::steady_clock::now() + timeout_;
  std::unique_lock lock(mutex_);
  if (!changed_.wait_until(lock, exchange.deadline_, [this] { return !starting_; })) {
    starting_ = false;
    stub_ = TimedOut();
  }
  // Read together, so that an answer given with no daemon ends when one connects.
  exchange.stub_ = stub_;
  exchange.epoch_ = epoch;
  return exchange;
}

bool DaemonLink::connected() const {
  const std::lock_guard lock(mutex_);
  return stub_.ok();
}

bool DaemonLink::starting() const {
  const std::lock_guard lock(mutex_);
  return starting_;
}

void DaemonLink::Run() {
  // Signals are the application's. The threads that gRPC starts from here inherit the mask.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  while (true) {
    absl::Status ended;
    for (const std::filesystem::path& socket : sockets_) ended = Follow(socket);
    std::unique_lock lock(mutex_);
    // Keep the reason of whoever gave up, rather than the cancellation that followed.
    if (!absl::IsCancelled(ended)) stub_ = ended;
    starting_ = false;
    changed_.notify_all();
    const auto pause = kFirstPause * (1 << failures_);
    failures_ = std::min(failures_ + 1, kMostDoublings);
    if (changed_.wait_for(lock, pause, [this] { return stopping_; })) return;
  }
}

absl::Status DaemonLink::Follow(const std::filesystem::path& socket) {
  ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel, endpoint::Connect(socket));
  const std::shared_ptr<v1::Tuner::Stub> stub = v1::Tuner::NewStub(channel);
  grpc::ClientContext context;
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return absl::CancelledError();
    watch_ = &context;
  }
  const auto stream = stub->WatchPins(&context, {});
  v1::PinChange change;
  for (bool first = true; stream->Read(&change); first = false) {
    std::unique_lock lock(mutex_);
    if (first || change.module_sha256().empty()) {
      for (Epoch& epoch : epochs_) ++epoch;
    } else {
      ++EpochOf(change.module_sha256());
    }
    if (first) {
      stub_ = stub;
      starting_ = false;
      lock.unlock();
      changed_.notify_all();
      // OpenSSL's first digest takes milliseconds, which the first kernel need not wait for.
      Sha256("");
    }
  }
  const absl::Status finished = FromGrpc(stream->Finish());
  const absl::Status lost = Error(absl::StatusCode::kUnavailable, "lost the daemon at {}: {}",
                                  socket.string(), MessageOf(finished));
  const std::lock_guard lock(mutex_);
  watch_ = nullptr;
  if (stub_.ok()) stub_ = lost;
  return absl::IsCancelled(finished) ? finished : lost;
}

void DaemonLink::GiveUp(const v1::Tuner::Stub* stub, const absl::Status& why) {
  const std::lock_guard lock(mutex_);
  if (stub_.ok() && stub_->get() == stub) {
    stub_ = why;
    watch_->TryCancel();
  }
}

absl::Status DaemonLink::TimedOut() const {
  return Error(absl::StatusCode::kDeadlineExceeded, "the daemon did not answer within {} ms",
               timeout_.count());
}

}  // namespace wgtune::lib
