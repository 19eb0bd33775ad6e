#pragma once

#include <mutex>
#include <optional>

#include "server/device/engine.h"
#include "server/device/shared_pipelines.h"

namespace wgtune::device {

// A VkDevice with all that sessions share on it. Each part is made when it is first asked for, and
// lives as long as this. Thread-safe.
class LogicalDevice {
 public:
  // `adapter` and `lock` must outlive it.
  LogicalDevice(const vk::raii::PhysicalDevice& adapter, bool robust, GpuLock& lock);

  Gpu& gpu();
  // Only running a kernel needs this much: building a blob takes no memory and no queue.
  Engine& engine();
  SharedPipelines& shared() { return shared_; }

  // Whether new work should go to a new device. lavapipe keeps a little of every pipeline
  // that it has compiled, in an LLVM context that ends only with the device.
  bool worn() const;

 private:
  const vk::raii::PhysicalDevice& adapter_;
  const bool robust_;
  GpuLock& lock_;
  const bool wears_;
  const uint32_t built_before_ = Pipelines::built();
  std::mutex mutex_;
  std::optional<Gpu> gpu_;
  std::optional<Engine> engine_;
  SharedPipelines shared_;
};

}  // namespace wgtune::device
