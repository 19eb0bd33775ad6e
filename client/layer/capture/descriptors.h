#pragma once

#include <string>

#include "client/layer/capture/descriptor_set.h"

namespace wgtune::layer {

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  // Read only when it pushes.
  VkPipelineBindPoint point;
};

// A device's descriptor sets, and what shapes them.
struct Descriptors {
  HandleMap<VkDescriptorSetLayout, SetLayout> set_layouts;
  HandleMap<VkPipelineLayout, std::vector<std::shared_ptr<const SetLayout>>> pipeline_layouts;
  HandleMap<VkDescriptorSet, DescriptorSet> sets;
  HandleMap<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
};

// What a command buffer has bound for compute.
struct BoundState {
  struct Set {
    std::shared_ptr<DescriptorSet> contents;
    std::map<DescriptorSet::Place, uint32_t> dynamic_offsets;
  };

  std::map<uint32_t, Set> sets;
  std::string push;
  // The program has changed the above in a way that the layer does not follow.
  bool lost = false;
};

}  // namespace wgtune::layer
