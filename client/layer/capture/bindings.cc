// Follows what a command buffer binds for compute.
#include <span>

#include "client/layer/commands.h"
#include "client/layer/hooks.h"

namespace wgtune::layer {
namespace {

// Takes the set's share of `offsets`, which come in order of binding and element.
BoundState::Set WithOffsets(std::shared_ptr<DescriptorSet> set,
                            std::span<const uint32_t>& offsets) {
  BoundState::Set bound = {std::move(set)};
  for (const auto& [number, binding] : bound.contents->layout->bindings) {
    if (!HasDynamicOffset(binding.type)) continue;
    for (uint32_t element = 0; element < binding.count && !offsets.empty(); ++element) {
      bound.dynamic_offsets[{number, element}] = offsets.front();
      offsets = offsets.subspan(1);
    }
  }
  return bound;
}

VKAPI_ATTR void VKAPI_CALL CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                 VkPipelineLayout layout, uint32_t first,
                                                 uint32_t count, const VkDescriptorSet* sets,
                                                 uint32_t offset_count, const uint32_t* offsets) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  std::span rest(offsets, offset_count);
  for (uint32_t i = 0; i < count && point == VK_PIPELINE_BIND_POINT_COMPUTE; ++i) {
    auto set = buffer.device.descriptors.sets.Find(sets[i]);
    buffer.contents.bound.sets[first + i] =
        set ? WithOffsets(std::move(set), rest) : BoundState::Set();
  }
  buffer.device.next.CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count,
                                           offsets);
}

// The set that a push writes to, which keeps what earlier pushes wrote. Null if it is unknown.
DescriptorSet* PushedSet(CommandBuffer& buffer, VkPipelineLayout layout, uint32_t number) {
  BoundState::Set& bound = buffer.contents.bound.sets[number];
  const auto layouts = buffer.device.descriptors.pipeline_layouts.Find(layout);
  if (!layouts || number >= layouts->size() || !(*layouts)[number]) {
    bound = {};
    return nullptr;
  }
  if (!bound.contents || bound.contents->pool != VK_NULL_HANDLE) {
    bound = {std::make_shared<DescriptorSet>()};
  }
  bound.contents->layout = (*layouts)[number];
  return bound.contents.get();
}

VKAPI_ATTR void VKAPI_CALL CmdPushDescriptorSet(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                VkPipelineLayout layout, uint32_t number,
                                                uint32_t count,
                                                const VkWriteDescriptorSet* writes) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    if (DescriptorSet* set = PushedSet(buffer, layout, number)) {
      for (const auto& write : std::span(writes, count)) set->Write(buffer.device.resources, write);
    }
  }
  buffer.device.next.CmdPushDescriptorSet(handle, point, layout, number, count, writes);
}

VKAPI_ATTR void VKAPI_CALL CmdPushDescriptorSetWithTemplate(VkCommandBuffer handle,
                                                            VkDescriptorUpdateTemplate update,
                                                            VkPipelineLayout layout,
                                                            uint32_t number, const void* data) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  const auto known = buffer.device.descriptors.templates.Find(update);
  if (known && known->point == VK_PIPELINE_BIND_POINT_COMPUTE) {
    if (DescriptorSet* set = PushedSet(buffer, layout, number)) {
      for (const auto& entry : known->entries) set->Write(buffer.device.resources, entry, data);
    }
  }
  buffer.device.next.CmdPushDescriptorSetWithTemplate(handle, update, layout, number, data);
}

VKAPI_ATTR void VKAPI_CALL CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout,
                                            VkShaderStageFlags stages, uint32_t offset,
                                            uint32_t size, const void* values) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  if (stages & VK_SHADER_STAGE_COMPUTE_BIT) {
    std::string& push = buffer.contents.bound.push;
    push.resize(std::max<size_t>(push.size(), offset + size));
    push.replace(offset, size, static_cast<const char*>(values), size);
  }
  buffer.device.next.CmdPushConstants(handle, layout, stages, offset, size, values);
}

template <OpaqueCommand Next::* command>
VKAPI_ATTR void VKAPI_CALL LoseTrack(VkCommandBuffer handle, const void* info) {
  CommandBuffer& buffer = CommandBufferOf(handle);
  buffer.contents.bound.lost = true;
  (buffer.device.next.*command)(handle, info);
}

constexpr auto CmdBindDescriptorSets2 = LoseTrack<&Next::CmdBindDescriptorSets2>;
constexpr auto CmdPushConstants2 = LoseTrack<&Next::CmdPushConstants2>;
constexpr auto CmdPushDescriptorSet2 = LoseTrack<&Next::CmdPushDescriptorSet2>;
constexpr auto CmdPushDescriptorSetWithTemplate2 =
    LoseTrack<&Next::CmdPushDescriptorSetWithTemplate2>;

}  // namespace

std::vector<Hook> BindingHooks() {
  return {WGTUNE_HOOK(CmdBindDescriptorSets),
          WGTUNE_HOOK(CmdPushDescriptorSet),
          WGTUNE_HOOK(CmdPushDescriptorSetWithTemplate),
          WGTUNE_HOOK(CmdPushConstants),
          WGTUNE_HOOK(CmdBindDescriptorSets2),
          WGTUNE_HOOK(CmdPushConstants2),
          WGTUNE_HOOK(CmdPushDescriptorSet2),
          WGTUNE_HOOK(CmdPushDescriptorSetWithTemplate2)};
}

}  // namespace wgtune::layer
