#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace wgtune::device {

// Grants one GPU to one thread of one wgtune worker on this host at a time, whoever runs it, so
// that nothing of ours disturbs a timing. The kernel releases it when its holder dies.
class GpuLock {
 public:
  // Throws std::system_error if the lock file cannot be opened.
  explicit GpuLock(const std::string& device_uuid);
  GpuLock(const GpuLock&) = delete;
  GpuLock& operator=(const GpuLock&) = delete;
  ~GpuLock();

  void lock();
  void unlock();

  // Whether `thread` is waiting for the lock, or another process keeps all of this one from it.
  bool HoldsUp(std::thread::id thread);

 private:
  std::mutex threads_;
  int file_;
  std::atomic<bool> awaiting_file_ = false;
  std::mutex queued_mutex_;
  std::set<std::thread::id> queued_;
};

}  // namespace wgtune::device
