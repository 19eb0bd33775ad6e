#include "server/device/gpu_lock.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace wgtune::device {
namespace {

// Each GpuLock opens the file for itself, as each daemon's worker does.
TEST(GpuLock, HoldersNeverOverlap) {
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  const auto hold = [&] {
    GpuLock lock("test");
    for (int i = 0; i < 20; ++i) {
      const std::lock_guard turn(lock);
      if (++inside > 1) ++overlaps;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      --inside;
    }
  };
  {
    const std::jthread first(hold);
    const std::jthread second(hold);
  }
  EXPECT_EQ(overlaps, 0);
}

}  // namespace
}  // namespace wgtune::device
