#include "server/device/gpu.h"

namespace wgtune::device {

Gpu::Gpu(const vk::raii::PhysicalDevice& adapter, bool robust, bool statistics)
    : adapter_(adapter),
      is_cpu_(adapter.getProperties().deviceType == vk::PhysicalDeviceType::eCpu),
      limits_(adapter.getProperties().limits),
      memory_(adapter.getMemoryProperties()),
      features_(adapter, robust, statistics) {
  // The first family that can compute and time is the one that most applications submit to.
  const std::vector<vk::QueueFamilyProperties> families = adapter.getQueueFamilyProperties();
  const auto family = std::ranges::find_if(families, [](const vk::QueueFamilyProperties& each) {
    return (each.queueFlags & vk::QueueFlagBits::eCompute) && each.timestampValidBits != 0;
  });
  if (family == families.end()) {
    throw std::runtime_error("the device has no compute queue with timestamps");
  }
  queue_family_ = family - families.begin();
  timestamp_bits_ = family->timestampValidBits;

  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue({}, queue_family_, 1, &priority);
  device_ = vk::raii::Device(adapter, vk::DeviceCreateInfo()
                                          .setPNext(features_.chain())
                                          .setQueueCreateInfos(queue)
                                          .setPEnabledExtensionNames(features_.extensions()));
}

vk::raii::DeviceMemory Gpu::Allocate(const vk::MemoryRequirements& needs, Place place,
                                     bool addressable) const {
  using Flag = vk::MemoryPropertyFlagBits;
  const vk::MemoryPropertyFlags required =
      place == Place::kDevice ? Flag::eDeviceLocal : Flag::eHostVisible | Flag::eHostCoherent;
  // Reading uncached host memory is many times slower.
  const vk::MemoryPropertyFlags wanted =
      place == Place::kDevice ? required : required | Flag::eHostCached;
  for (const vk::MemoryPropertyFlags flags : {wanted, required}) {
    for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
      const vk::MemoryType& offer = memory_.memoryTypes[type];
      if ((needs.memoryTypeBits >> type & 1) && (offer.propertyFlags & flags) == flags &&
          needs.size <= memory_.memoryHeaps[offer.heapIndex].size) {
        const vk::MemoryAllocateFlagsInfo address(vk::MemoryAllocateFlagBits::eDeviceAddress);
        return {device_, {needs.size, type, addressable ? &address : nullptr}};
      }
    }
  }
  throw vk::OutOfDeviceMemoryError("no heap is large enough");
}

Buffer::Buffer(const Gpu& gpu, uint64_t bytes, vk::BufferUsageFlags usage, Gpu::Place place)
    : bytes_(bytes),
      buffer_(gpu.device(), {{},
                             bytes,
                             usage | vk::BufferUsageFlagBits::eTransferSrc |
                                 vk::BufferUsageFlagBits::eTransferDst}) {
  memory_ = gpu.Allocate(buffer_.getMemoryRequirements(), place,
                         static_cast<bool>(usage & vk::BufferUsageFlagBits::eShaderDeviceAddress));
  buffer_.bindMemory(*memory_, 0);
  if (place == Gpu::Place::kHost) mapped_ = static_cast<char*>(memory_.mapMemory(0, VK_WHOLE_SIZE));
}

}  // namespace wgtune::device
