#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::lib {

// The library's one way to the daemon. A thread of its own connects, follows pin changes and
// reconnects, so that callers wait only for a daemon that was answering a moment ago. Thread-safe.
class DaemonLink {
 public:
  // Counts changes to a module's pins. An answer holds while the count is what it was before
  // asking.
  using Epoch = std::atomic<uint64_t>;

  // The calls that lead to one answer. They share a deadline, and every error is Unavailable.
  class Exchange {
   public:
    uint64_t epoch() const { return epoch_; }

    absl::StatusOr<v1::LookUpReply> LookUp(const v1::LookUpRequest& request) const;
    // Without `no_wait`, running out of time says nothing of the daemon's health.
    absl::StatusOr<v1::GetPipelineReply> GetPipeline(const v1::GetPipelineRequest& request) const;

   private:
    friend class DaemonLink;

    template <typename Reply, typename Request, typename Method>
    absl::StatusOr<Reply> Call(Method method, const Request& request, bool must_answer) const;

    DaemonLink* link_ = nullptr;
    absl::StatusOr<std::shared_ptr<v1::Tuner::Stub>> stub_;
    uint64_t epoch_ = 0;
    std::chrono::steady_clock::time_point deadline_;
  };

  // An empty `socket` means the usual search.
  DaemonLink(const std::string& socket, std::chrono::milliseconds timeout);
  ~DaemonLink();

  // Modules may share an epoch, which costs them only a needless look-up.
  Epoch& EpochOf(const std::string& module_sha256);
  Exchange Begin(const Epoch& epoch);
  bool connected() const;
  // Whether Begin would wait for the first attempt to connect.
  bool starting() const;

 private:
  void Run();
  // Watches pins until the stream breaks or is cancelled, and says why it ended.
  absl::Status Follow(const std::filesystem::path& socket);
  // Stops calls through `stub`, if it is still the current one, until the daemon answers again.
  void GiveUp(const v1::Tuner::Stub* stub, const absl::Status& why);
  absl::Status TimedOut() const;

  const std::chrono::milliseconds timeout_;
  std::vector<std::filesystem::path> sockets_;
  std::array<Epoch, 256> epochs_ = {};

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  absl::StatusOr<std::shared_ptr<v1::Tuner::Stub>> stub_;
  // The first attempt to connect is under way, and nobody has waited for it in vain.
  bool starting_ = true;
  bool stopping_ = false;
  // Attempts that have failed since the last good call; they lengthen the pause before the next.
  int failures_ = 0;
  grpc::ClientContext* watch_ = nullptr;
  std::thread thread_;
};

}  // namespace wgtune::lib
