#include "client/layer/capture/resources.h"

#include "client/layer/chain.h"
#include "client/layer/device.h"
#include "client/layer/hooks.h"
#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

// A copy needs a usage that the program may not have asked for. It is added only where nothing
// else, such as another process or a framebuffer, depends on the usage being what the program said.
VkBufferCreateInfo MadeCopyable(VkBufferCreateInfo info) {
  constexpr VkBufferUsageFlags kBindable =
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
  if (info.pNext == nullptr && info.flags == 0 && (info.usage & kBindable) != 0) {
    info.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
  }
  return info;
}

VkImageCreateInfo MadeCopyable(const Device& device, VkImageCreateInfo info) {
  constexpr VkImageUsageFlags kBindable = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
  const VkImageUsageFlags usage = info.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  VkImageFormatProperties properties;
  if ((info.usage & kBindable) != 0 &&
      (info.usage & ~(kBindable | VK_IMAGE_USAGE_TRANSFER_DST_BIT)) == 0 &&
      !FindStranger(info.pNext, {VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO}) &&
      TheMission()->TexelBytes(info.format) != 0 &&
      device.image_support(device.physical, info.format, info.imageType, info.tiling, usage,
                           info.flags, &properties) == VK_SUCCESS) {
    info.usage = usage;
  }
  return info;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateBuffer(VkDevice handle, const VkBufferCreateInfo* asked,
                                            const VkAllocationCallbacks* allocator,
                                            VkBuffer* buffer) {
  Device& device = DeviceOf(handle);
  const VkBufferCreateInfo info = MadeCopyable(*asked);
  const VkResult result = device.next.CreateBuffer(handle, &info, allocator, buffer);
  if (result == VK_SUCCESS && info.flags == 0 && (info.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) &&
      !FindStranger(info.pNext, {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO})) {
    device.resources.buffers.Put(*buffer, Buffer{*buffer, info.size});
  }
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateImage(VkDevice handle, const VkImageCreateInfo* asked,
                                           const VkAllocationCallbacks* allocator, VkImage* image) {
  constexpr VkImageCreateFlags kPlain =
      VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT |
      VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT |
      VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
  Device& device = DeviceOf(handle);
  const VkImageCreateInfo info = MadeCopyable(device, *asked);
  const VkResult result = device.next.CreateImage(handle, &info, allocator, image);
  if (result == VK_SUCCESS && (info.flags & ~kPlain) == 0 &&
      info.samples == VK_SAMPLE_COUNT_1_BIT && (info.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) &&
      !FindStranger(info.pNext, {VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO,
                                 VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO})) {
    device.resources.images.Put(*image, Image{*image, info.imageType, info.format, info.extent,
                                              info.mipLevels, info.arrayLayers});
  }
  return result;
}

// These two must answer for the resource that the layer will create.
VKAPI_ATTR void VKAPI_CALL GetDeviceBufferMemoryRequirements(
    VkDevice handle, const VkDeviceBufferMemoryRequirements* asked, VkMemoryRequirements2* needs) {
  const VkBufferCreateInfo info = MadeCopyable(*asked->pCreateInfo);
  VkDeviceBufferMemoryRequirements question = *asked;
  question.pCreateInfo = &info;
  DeviceOf(handle).next.GetDeviceBufferMemoryRequirements(handle, &question, needs);
}

VKAPI_ATTR void VKAPI_CALL GetDeviceImageMemoryRequirements(
    VkDevice handle, const VkDeviceImageMemoryRequirements* asked, VkMemoryRequirements2* needs) {
  const Device& device = DeviceOf(handle);
  const VkImageCreateInfo info = MadeCopyable(device, *asked->pCreateInfo);
  VkDeviceImageMemoryRequirements question = *asked;
  question.pCreateInfo = &info;
  device.next.GetDeviceImageMemoryRequirements(handle, &question, needs);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo* info,
                                                const VkAllocationCallbacks* allocator,
                                                VkBufferView* made) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateBufferView(handle, info, allocator, made);
  const uint32_t texel = TheMission()->TexelBytes(info->format);
  if (result != VK_SUCCESS || texel == 0) return result;
  View view = device.resources.ViewOf({info->buffer, info->offset, info->range});
  view.bytes -= view.bytes % texel;
  view.format = info->format;
  device.resources.buffer_views.Put(*made, view);
  return result;
}

bool IsUnswizzled(const VkComponentMapping& map) {
  const auto keeps = [](VkComponentSwizzle swizzle, VkComponentSwizzle own) {
    return swizzle == VK_COMPONENT_SWIZZLE_IDENTITY || swizzle == own;
  };
  return keeps(map.r, VK_COMPONENT_SWIZZLE_R) && keeps(map.g, VK_COMPONENT_SWIZZLE_G) &&
         keeps(map.b, VK_COMPONENT_SWIZZLE_B) && keeps(map.a, VK_COMPONENT_SWIZZLE_A);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateImageView(VkDevice handle, const VkImageViewCreateInfo* info,
                                               const VkAllocationCallbacks* allocator,
                                               VkImageView* made) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateImageView(handle, info, allocator, made);
  const auto image = device.resources.images.Find(info->image);
  if (result != VK_SUCCESS || !image) return result;
  const VkImageSubresourceRange& range = info->subresourceRange;
  const uint32_t texel = TheMission()->TexelBytes(info->format);
  if (texel != 0 && texel == TheMission()->TexelBytes(image->format) &&
      std::min(range.levelCount, image->levels - range.baseMipLevel) == 1 &&
      (image->type == VK_IMAGE_TYPE_3D) == (info->viewType == VK_IMAGE_VIEW_TYPE_3D) &&
      IsUnswizzled(info->components) &&
      !FindStranger(info->pNext, {VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO})) {
    const uint32_t layers = std::min(range.layerCount, image->layers - range.baseArrayLayer);
    device.resources.image_views.Put(
        *made, View{.image = image,
                    .layers = {range.aspectMask, range.baseMipLevel, range.baseArrayLayer, layers},
                    .format = info->format});
  }
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateSampler(VkDevice handle, const VkSamplerCreateInfo* info,
                                             const VkAllocationCallbacks* allocator,
                                             VkSampler* sampler) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateSampler(handle, info, allocator, sampler);
  if (result == VK_SUCCESS && info->pNext == nullptr && info->flags == 0 && !info->compareEnable &&
      info->magFilter <= VK_FILTER_LINEAR && info->addressModeU == info->addressModeV &&
      info->addressModeU <= VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER) {
    device.resources.samplers.Put(
        *sampler, CapturedSampler{info->magFilter == VK_FILTER_LINEAR, info->addressModeU,
                                  info->unnormalizedCoordinates != VK_FALSE});
  }
  return result;
}

template <auto map, auto destroy, typename Handle>
VKAPI_ATTR void VKAPI_CALL DestroyResource(VkDevice handle, Handle resource,
                                           const VkAllocationCallbacks* allocator) {
  Device& device = DeviceOf(handle);
  (device.resources.*map).Take(resource);
  (device.next.*destroy)(handle, resource, allocator);
}

constexpr auto DestroyBuffer = DestroyResource<&Resources::buffers, &Next::DestroyBuffer, VkBuffer>;
constexpr auto DestroyImage = DestroyResource<&Resources::images, &Next::DestroyImage, VkImage>;
constexpr auto DestroyBufferView =
    DestroyResource<&Resources::buffer_views, &Next::DestroyBufferView, VkBufferView>;
constexpr auto DestroyImageView =
    DestroyResource<&Resources::image_views, &Next::DestroyImageView, VkImageView>;
constexpr auto DestroySampler =
    DestroyResource<&Resources::samplers, &Next::DestroySampler, VkSampler>;

}  // namespace

View Resources::ViewOf(const VkDescriptorBufferInfo& span) const {
  const auto buffer = buffers.Find(span.buffer);
  if (!buffer || span.offset >= buffer->size) return {};
  return {buffer, span.offset, std::min(span.range, buffer->size - span.offset)};
}

std::optional<CapturedSampler> Resources::SamplerOf(VkSampler handle) const {
  const auto sampler = samplers.Find(handle);
  return sampler ? std::optional(*sampler) : std::nullopt;
}

std::vector<Hook> ResourceHooks() {
  return {WGTUNE_HOOK(CreateBuffer),
          WGTUNE_HOOK(DestroyBuffer),
          WGTUNE_HOOK(CreateImage),
          WGTUNE_HOOK(DestroyImage),
          WGTUNE_HOOK(CreateBufferView),
          WGTUNE_HOOK(DestroyBufferView),
          WGTUNE_HOOK(CreateImageView),
          WGTUNE_HOOK(DestroyImageView),
          WGTUNE_HOOK(CreateSampler),
          WGTUNE_HOOK(DestroySampler),
          WGTUNE_HOOK(GetDeviceBufferMemoryRequirements),
          WGTUNE_HOOK(GetDeviceImageMemoryRequirements)};
}

}  // namespace wgtune::layer
