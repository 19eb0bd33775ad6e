#include "server/device/gpu_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

namespace wgtune::device {

GpuLock::GpuLock(const std::string& device_uuid) {
  const char* folder = std::getenv("WGTUNE_LOCK_DIR");
  const std::string path =
      std::string(folder != nullptr ? folder : "/run/lock") + "/wgtune-" + device_uuid + ".lock";
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // In a sticky folder, O_CREAT on another user's file is refused even though opening it is not.
  file_ = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444);
  if (file_ >= 0) {
    fchmod(file_, 0444);
  } else if (errno == EEXIST) {
    file_ = open(path.c_str(), kFlags);
  }
  if (file_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open the GPU's lock " + path);
  }
}

GpuLock::~GpuLock() { close(file_); }

void GpuLock::lock() {
  if (!threads_.try_lock()) {
    std::unique_lock queued(queued_mutex_);
    queued_.insert(std::this_thread::get_id());
    queued.unlock();
    threads_.lock();
    queued.lock();
    queued_.erase(std::this_thread::get_id());
  }
  awaiting_file_ = true;
  while (flock(file_, LOCK_EX) != 0 && errno == EINTR) {
  }
  awaiting_file_ = false;
}

bool GpuLock::HoldsUp(std::thread::id thread) {
  const std::scoped_lock lock(queued_mutex_);
  return awaiting_file_ || queued_.contains(thread);
}

void GpuLock::unlock() {
  flock(file_, LOCK_UN);
  threads_.unlock();
}

}  // namespace wgtune::device
