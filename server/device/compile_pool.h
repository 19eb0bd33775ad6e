#pragma once

#include <condition_variable>
#include <cstdint>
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

  // A task is told which thread runs it, counted from 0.
  using Task = std::function<void(uint32_t thread)>;

  void Add(Task task);

 private:
  void Work(const std::stop_token& stop, uint32_t thread);

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Task> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace wgtune::device
