#pragma once

#include <mutex>
#include <string>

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

 private:
  std::mutex threads_;
  int file_;
};

}  // namespace wgtune::device
