#pragma once

#include <absl/time/time.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace wgtune::service {

// Keeps the deadlines of a worker's calls. A call's clock stands while it waits for the GPU's lock,
// since that time is another's. Thread-safe.
class CallTimer {
 public:
  // Watches one call for as long as it lives.
  class Watch {
   public:
    // `session` is 0 for a call that has none, and so never takes the lock.
    Watch(CallTimer& timer, absl::Duration patience, uint64_t session);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    bool expired() const;

   private:
    friend CallTimer;

    CallTimer& timer_;
    const uint64_t session_;
    absl::Duration left_;
    std::chrono::steady_clock::time_point charged_until_ = std::chrono::steady_clock::now();
  };

  // Both are called on a thread of its own. `waiting` tells which sessions wait for the lock now,
  // and `expire` must end every call.
  CallTimer(std::function<std::vector<uint64_t>()> waiting, std::function<void()> expire);

 private:
  void Patrol(const std::stop_token& stop);

  const std::function<std::vector<uint64_t>()> waiting_;
  const std::function<void()> expire_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<Watch*> watches_;
  bool asleep_ = false;
  std::jthread thread_;
};

}  // namespace wgtune::service
