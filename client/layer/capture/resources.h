#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>
#include <optional>

#include "client/layer/exchange/messages.h"
#include "client/layer/handle_map.h"

namespace wgtune::layer {

struct Buffer {
  VkBuffer handle;
  VkDeviceSize size;
};

struct Image {
  VkImage handle;
  VkImageType type;
  VkFormat format;
  VkExtent3D extent;
  uint32_t levels;
  uint32_t layers;
};

// What a descriptor points to: a span of a buffer, or layers of one mip level of an image. Both
// pointers are null where the layer cannot copy it, or it has been destroyed.
struct View {
  std::weak_ptr<const Buffer> buffer;
  VkDeviceSize offset = 0;
  VkDeviceSize bytes = 0;
  std::weak_ptr<const Image> image;
  VkImageSubresourceLayers layers = {};
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  VkFormat format = VK_FORMAT_UNDEFINED;
};

// Only those of a device's resources that the layer can copy and a job can describe.
struct Resources {
  HandleMap<VkBuffer, Buffer> buffers;
  HandleMap<VkImage, Image> images;
  HandleMap<VkBufferView, View> buffer_views;
  HandleMap<VkImageView, View> image_views;
  HandleMap<VkSampler, CapturedSampler> samplers;

  View ViewOf(const VkDescriptorBufferInfo& span) const;
  std::optional<CapturedSampler> SamplerOf(VkSampler handle) const;
};

}  // namespace wgtune::layer
