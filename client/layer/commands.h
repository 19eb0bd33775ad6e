#pragma once

#include "client/layer/device.h"

namespace wgtune::layer {

// A command buffer, which Vulkan lets only one thread record at a time.
struct CommandBuffer {
  // All that has been recorded since it was begun.
  struct Contents {
    // The bound compute pipeline; null if the layer has nothing to do with it.
    std::shared_ptr<const Pipeline> pipeline;
    uint64_t dispatches = 0;
    uint64_t changed = 0;
    BoundState bound;
    Captures captures;
  };

  VkCommandBuffer handle;
  Device& device;
  VkCommandPool pool;
  Contents contents;
};

CommandBuffer& CommandBufferOf(VkCommandBuffer handle);

void ForgetCommandBuffers(const Device& device);

}  // namespace wgtune::layer
