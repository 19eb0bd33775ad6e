#pragma once

#include <span>
#include <string>
#include <vector>
#include <vulkan/vulkan_raii.hpp>

// The Vulkan side of programs that know nothing of wgtune. Trouble is reported by throwing.
namespace wgtune::guest {

struct Buffer {
  vk::raii::DeviceMemory memory = nullptr;
  vk::raii::Buffer buffer = nullptr;
  // Empty unless the host can see it.
  std::span<uint32_t> words;
};

struct KernelOptions {
  // Of bindings 0, 1, ... of set 0.
  std::vector<vk::DescriptorType> types;
  vk::DescriptorSetLayoutCreateFlags set_flags;
  vk::PipelineCreateFlags flags;
  // The value of specialization constant 5.
  uint32_t constant = 3;
};

// Its layout has 16 bytes of push constants.
struct Kernel {
  vk::raii::DescriptorSetLayout set_layout = nullptr;
  vk::raii::PipelineLayout layout = nullptr;
  vk::raii::Pipeline pipeline = nullptr;
  vk::raii::DescriptorPool pool = nullptr;
  // Null with push descriptors.
  vk::DescriptorSet set;
};

// An instance of its own, and its first device with one queue.
class Gpu {
 public:
  Gpu();

  vk::raii::DeviceMemory Allocate(const vk::MemoryRequirements& needs, bool host_visible) const;
  Buffer MakeBuffer(size_t words, vk::BufferUsageFlags usage, bool host_visible = true) const;
  Kernel MakeKernel(std::span<const uint32_t> code, const KernelOptions& options) const;
  vk::raii::CommandBuffer Begin(vk::CommandBufferLevel level = {}) const;
  // Submits a command buffer that has been ended, and waits for it.
  void Run(const vk::raii::CommandBuffer& commands) const;

  vk::raii::Context context;
  vk::raii::Instance instance = nullptr;
  vk::raii::PhysicalDevice physical = nullptr;
  vk::raii::Device device = nullptr;
  vk::raii::CommandPool pool = nullptr;
};

// Orders all that came before against all that follows, the host's reads included.
void Barrier(const vk::raii::CommandBuffer& commands);

size_t Checksum(std::span<const uint32_t> words);

}  // namespace wgtune::guest
