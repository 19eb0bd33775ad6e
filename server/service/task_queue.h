#pragma once

#include <absl/status/status.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace wgtune::service {

// Runs tasks in order on a thread of its own, and logs those that fail. Destroying it waits for the
// running task and drops the rest. Thread-safe.
class TaskQueue {
 public:
  using Task = std::function<absl::Status()>;

  // `purpose` names the tasks in the log.
  explicit TaskQueue(std::string purpose);

  void Post(Task task);
  // For work that can be skipped: it is, if a task with this key is waiting or the queue is long.
  void Offer(std::string key, Task task);
  // Waits until no task is waiting or running.
  void Drain();

 private:
  struct Entry {
    std::string key;
    Task task;
  };

  void Serve(const std::stop_token& stop);

  const std::string purpose_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Entry> waiting_;
  bool running_ = false;
  std::jthread thread_;
};

}  // namespace wgtune::service
