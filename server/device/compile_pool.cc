#include "server/device/compile_pool.h"

#include <sys/resource.h>
#include <unistd.h>

namespace wgtune::device {

CompilePool::CompilePool() {
  for (unsigned i = 0; i < std::max(std::thread::hardware_concurrency(), 1U); ++i) {
    threads_.emplace_back([this, i](const std::stop_token& stop) { Work(stop, i); });
  }
}

void CompilePool::Add(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  added_.notify_one();
}

void CompilePool::Work(const std::stop_token& stop, uint32_t thread) {
  // On Linux each thread has a priority of its own.
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);
  while (true) {
    std::unique_lock lock(mutex_);
    if (!added_.wait(lock, stop, [&] { return !tasks_.empty(); })) return;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task(thread);
  }
}

}  // namespace wgtune::device
