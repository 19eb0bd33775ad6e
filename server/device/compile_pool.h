#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace wgtune::device {

// One thread for each core, running tasks in order. They give way to other threads, since the one
// that feeds the GPU must never wait for a core.
class CompilePool {
 public:
  CompilePool();

  void Add(std::function<void()> task);

 private:
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace wgtune::device
