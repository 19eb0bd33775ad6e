#pragma once

#include <vulkan/vulkan_raii.hpp>

#include "server/device/features.h"

namespace wgtune::device {

// A VkDevice with one compute queue family. Thread-safe.
class Gpu {
 public:
  // `adapter` must outlive it. The flags are those of Features.
  Gpu(const vk::raii::PhysicalDevice& adapter, bool robust, bool statistics = false);

  const vk::raii::PhysicalDevice& adapter() const { return adapter_; }
  const vk::raii::Device& device() const { return device_; }
  const vk::PhysicalDeviceLimits& limits() const { return limits_; }
  const Features& features() const { return features_; }
  bool is_cpu() const { return is_cpu_; }
  uint32_t queue_family() const { return queue_family_; }
  uint32_t timestamp_bits() const { return timestamp_bits_; }

  enum class Place { kDevice, kHost };
  vk::raii::DeviceMemory Allocate(const vk::MemoryRequirements& needs, Place place,
                                  bool addressable) const;

 private:
  const vk::raii::PhysicalDevice& adapter_;
  bool is_cpu_;
  vk::PhysicalDeviceLimits limits_;
  vk::PhysicalDeviceMemoryProperties memory_;
  Features features_;
  uint32_t queue_family_ = 0;
  uint32_t timestamp_bits_ = 0;
  vk::raii::Device device_{nullptr};
};

// A buffer with memory of its own.
class Buffer {
 public:
  // Transfers are always allowed. A buffer on the host is coherent and stays mapped.
  Buffer(const Gpu& gpu, uint64_t bytes, vk::BufferUsageFlags usage,
         Gpu::Place place = Gpu::Place::kDevice);

  vk::Buffer operator*() const { return *buffer_; }
  uint64_t bytes() const { return bytes_; }
  char* mapped() const { return mapped_; }

 private:
  uint64_t bytes_;
  vk::raii::DeviceMemory memory_{nullptr};
  vk::raii::Buffer buffer_;
  char* mapped_ = nullptr;
};

}  // namespace wgtune::device
