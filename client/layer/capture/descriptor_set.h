#pragma once

#include <map>
#include <vector>

#include "client/layer/capture/resources.h"

namespace wgtune::layer {

bool HasSampler(VkDescriptorType type);
bool HasDynamicOffset(VkDescriptorType type);

struct SetLayout {
  struct Binding {
    VkDescriptorType type;
    uint32_t count;
    // False where descriptors may be invalid or change after they are bound, and for types that a
    // job cannot describe.
    bool followed;
    std::vector<std::optional<CapturedSampler>> immutable_samplers;
  };

  SetLayout(const Resources& resources, const VkDescriptorSetLayoutCreateInfo& info);

  // Those with descriptors, by number.
  std::map<uint32_t, Binding> bindings;
};

struct Descriptor {
  View view;
  std::optional<CapturedSampler> sampler;
};

// The contents of a descriptor set's followed bindings.
struct DescriptorSet {
  // Binding and array element.
  using Place = std::pair<uint32_t, uint32_t>;

  void Write(const Resources& resources, const VkWriteDescriptorSet& write);
  void Write(const Resources& resources, const VkDescriptorUpdateTemplateEntry& entry,
             const void* data);
  void Copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy);

  std::shared_ptr<const SetLayout> layout;
  // Null for push descriptors.
  VkDescriptorPool pool = VK_NULL_HANDLE;
  std::map<Place, Descriptor> descriptors;
};

}  // namespace wgtune::layer
