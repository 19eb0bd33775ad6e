#include "client/layer/capture/descriptor_set.h"

#include <cstring>

#include "client/layer/chain.h"

namespace wgtune::layer {
namespace {

bool IsImageType(VkDescriptorType type) { return type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE; }

bool IsTexelType(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

bool IsFollowedType(VkDescriptorType type) {
  return type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

// A template's data need not be aligned.
template <typename Info>
Info InfoAt(const char* data) {
  Info info;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  std::memcpy(static_cast<void*>(&info), data, sizeof(Info));
  return info;
}

Descriptor ReadDescriptor(const Resources& resources, VkDescriptorType type, const char* data) {
  Descriptor descriptor;
  if (IsTexelType(type)) {
    const auto view = resources.buffer_views.Find(InfoAt<VkBufferView>(data));
    if (view) descriptor.view = *view;
  } else if (IsImageType(type)) {
    const auto info = InfoAt<VkDescriptorImageInfo>(data);
    if (const auto view = resources.image_views.Find(info.imageView)) descriptor.view = *view;
    descriptor.view.layout = info.imageLayout;
    descriptor.sampler = resources.SamplerOf(info.sampler);
  } else {
    descriptor.view = resources.ViewOf(InfoAt<VkDescriptorBufferInfo>(data));
  }
  return descriptor;
}

// An update that passes the end of a binding goes on in the next. Nothing if that is not followed.
std::optional<DescriptorSet::Place> PlaceOf(const SetLayout& layout, uint32_t binding,
                                            uint32_t element) {
  for (auto at = layout.bindings.lower_bound(binding); at != layout.bindings.end(); ++at) {
    if (!at->second.followed) break;
    if (element < at->second.count) return DescriptorSet::Place(at->first, element);
    element -= at->second.count;
  }
  return std::nullopt;
}

}  // namespace

bool HasSampler(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

bool HasDynamicOffset(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

SetLayout::SetLayout(const Resources& resources, const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = FindInChain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  for (uint32_t i = 0; i < info.bindingCount; ++i) {
    const VkDescriptorSetLayoutBinding& given = info.pBindings[i];
    if (given.descriptorCount == 0) continue;
    const bool flagged =
        flags != nullptr && i < flags->bindingCount && flags->pBindingFlags[i] != 0;
    Binding& binding = bindings[given.binding] = {given.descriptorType, given.descriptorCount,
                                                  IsFollowedType(given.descriptorType) && !flagged};
    if (!HasSampler(binding.type) || given.pImmutableSamplers == nullptr) continue;
    for (uint32_t element = 0; element < binding.count; ++element) {
      binding.immutable_samplers.push_back(resources.SamplerOf(given.pImmutableSamplers[element]));
    }
  }
}

void DescriptorSet::Write(const Resources& resources, const VkWriteDescriptorSet& write) {
  VkDescriptorUpdateTemplateEntry entry = {write.dstBinding, write.dstArrayElement,
                                           write.descriptorCount, write.descriptorType};
  const void* data = write.pBufferInfo;
  entry.stride = sizeof(VkDescriptorBufferInfo);
  if (IsImageType(write.descriptorType)) {
    data = write.pImageInfo;
    entry.stride = sizeof(VkDescriptorImageInfo);
  } else if (IsTexelType(write.descriptorType)) {
    data = static_cast<const void*>(write.pTexelBufferView);
    entry.stride = sizeof(VkBufferView);
  }
  Write(resources, entry, data);
}

void DescriptorSet::Write(const Resources& resources, const VkDescriptorUpdateTemplateEntry& entry,
                          const void* data) {
  for (uint32_t i = 0; i < entry.descriptorCount; ++i) {
    const auto place = PlaceOf(*layout, entry.dstBinding, entry.dstArrayElement + i);
    if (!place) return;
    const char* info = static_cast<const char*>(data) + entry.offset + i * entry.stride;
    descriptors[*place] = ReadDescriptor(resources, entry.descriptorType, info);
  }
}

void DescriptorSet::Copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy) {
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    const auto from = PlaceOf(*source.layout, copy.srcBinding, copy.srcArrayElement + i);
    const auto to = PlaceOf(*layout, copy.dstBinding, copy.dstArrayElement + i);
    if (!to) return;
    const auto found = from ? source.descriptors.find(*from) : source.descriptors.end();
    descriptors[*to] = found == source.descriptors.end() ? Descriptor() : found->second;
  }
}

}  // namespace wgtune::layer
