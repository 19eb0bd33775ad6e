#include "server/device/logical_device.h"

namespace wgtune::device {

LogicalDevice::LogicalDevice(const vk::raii::PhysicalDevice& adapter, bool robust, GpuLock& lock)
    : adapter_(adapter),
      robust_(robust),
      lock_(lock),
      wears_(adapter.getProperties().deviceType == vk::PhysicalDeviceType::eCpu) {}

Gpu& LogicalDevice::gpu() {
  const std::scoped_lock lock(mutex_);
  if (!gpu_) gpu_.emplace(adapter_, robust_);
  return *gpu_;
}

Engine& LogicalDevice::engine() {
  Gpu& opened = gpu();
  const std::scoped_lock lock(mutex_);
  if (!engine_) engine_.emplace(opened, lock_);
  return *engine_;
}

bool LogicalDevice::worn() const {
  constexpr uint32_t kPipelinesInALife = 1000;
  return wears_ && Pipelines::built() - built_before_ >= kPipelinesInALife;
}

}  // namespace wgtune::device
