#include "server/service/task_queue.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace wgtune::service {
namespace {

constexpr size_t kLongQueue = 256;

}  // namespace

TaskQueue::TaskQueue(std::string purpose)
    : purpose_(std::move(purpose)), thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

void TaskQueue::Post(Task task) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({"", std::move(task)});
  changed_.notify_all();
}

void TaskQueue::Offer(std::string key, Task task) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= kLongQueue ||
      std::ranges::find(waiting_, key, &Entry::key) != waiting_.end()) {
    return;
  }
  waiting_.push_back({std::move(key), std::move(task)});
  changed_.notify_all();
}

void TaskQueue::Drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.empty() && !running_; });
}

void TaskQueue::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Task task = std::move(waiting_.front().task);
    waiting_.pop_front();
    running_ = true;
    lock.unlock();
    if (const absl::Status status = task(); !status.ok()) {
      spdlog::warn("{}: {}", purpose_, absl::Utf8SafeCEscape(status.message()));
    }
    lock.lock();
    running_ = false;
    changed_.notify_all();
  }
}

}  // namespace wgtune::service
