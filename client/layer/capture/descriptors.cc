#include "client/layer/capture/descriptors.h"

#include <span>

#include "client/layer/device.h"
#include "client/layer/hooks.h"

namespace wgtune::layer {
namespace {

VKAPI_ATTR VkResult VKAPI_CALL
CreateDescriptorSetLayout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateDescriptorSetLayout(handle, info, allocator, layout);
  if (result == VK_SUCCESS) {
    device.descriptors.set_layouts.Put(*layout, SetLayout(device.resources, *info));
  }
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL CreatePipelineLayout(VkDevice handle,
                                                    const VkPipelineLayoutCreateInfo* info,
                                                    const VkAllocationCallbacks* allocator,
                                                    VkPipelineLayout* layout) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreatePipelineLayout(handle, info, allocator, layout);
  if (result != VK_SUCCESS) return result;
  std::vector<std::shared_ptr<const SetLayout>> sets(info->setLayoutCount);
  for (size_t i = 0; i < sets.size(); ++i) {
    sets[i] = device.descriptors.set_layouts.Find(info->pSetLayouts[i]);
  }
  device.descriptors.pipeline_layouts.Put(*layout, std::move(sets));
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDescriptorUpdateTemplate(
    VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info,
    const VkAllocationCallbacks* allocator, VkDescriptorUpdateTemplate* made) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateDescriptorUpdateTemplate(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  const std::span entries(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount);
  device.descriptors.templates.Put(
      *made, UpdateTemplate{{entries.begin(), entries.end()}, info->pipelineBindPoint});
  return result;
}

template <auto map, auto destroy, typename Handle>
VKAPI_ATTR void VKAPI_CALL DestroyShape(VkDevice handle, Handle shape,
                                        const VkAllocationCallbacks* allocator) {
  Device& device = DeviceOf(handle);
  (device.descriptors.*map).Take(shape);
  (device.next.*destroy)(handle, shape, allocator);
}

constexpr auto DestroyDescriptorSetLayout =
    DestroyShape<&Descriptors::set_layouts, &Next::DestroyDescriptorSetLayout,
                 VkDescriptorSetLayout>;
constexpr auto DestroyPipelineLayout =
    DestroyShape<&Descriptors::pipeline_layouts, &Next::DestroyPipelineLayout, VkPipelineLayout>;
constexpr auto DestroyDescriptorUpdateTemplate =
    DestroyShape<&Descriptors::templates, &Next::DestroyDescriptorUpdateTemplate,
                 VkDescriptorUpdateTemplate>;

VKAPI_ATTR VkResult VKAPI_CALL AllocateDescriptorSets(VkDevice handle,
                                                      const VkDescriptorSetAllocateInfo* info,
                                                      VkDescriptorSet* sets) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.AllocateDescriptorSets(handle, info, sets);
  for (uint32_t i = 0; i < info->descriptorSetCount && result == VK_SUCCESS; ++i) {
    if (auto layout = device.descriptors.set_layouts.Find(info->pSetLayouts[i])) {
      device.descriptors.sets.Put(sets[i], DescriptorSet{std::move(layout), info->descriptorPool});
    }
  }
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool,
                                                  uint32_t count, const VkDescriptorSet* sets) {
  Device& device = DeviceOf(handle);
  for (VkDescriptorSet set : std::span(sets, count)) device.descriptors.sets.Take(set);
  return device.next.FreeDescriptorSets(handle, pool, count, sets);
}

const Next& ForgetSets(VkDevice handle, VkDescriptorPool pool) {
  Device& device = DeviceOf(handle);
  device.descriptors.sets.TakeIf([&](const DescriptorSet& set) { return set.pool == pool; });
  return device.next;
}

VKAPI_ATTR VkResult VKAPI_CALL ResetDescriptorPool(VkDevice handle, VkDescriptorPool pool,
                                                   VkDescriptorPoolResetFlags flags) {
  return ForgetSets(handle, pool).ResetDescriptorPool(handle, pool, flags);
}

VKAPI_ATTR void VKAPI_CALL DestroyDescriptorPool(VkDevice handle, VkDescriptorPool pool,
                                                 const VkAllocationCallbacks* allocator) {
  ForgetSets(handle, pool).DestroyDescriptorPool(handle, pool, allocator);
}

VKAPI_ATTR void VKAPI_CALL UpdateDescriptorSets(VkDevice handle, uint32_t write_count,
                                                const VkWriteDescriptorSet* writes,
                                                uint32_t copy_count,
                                                const VkCopyDescriptorSet* copies) {
  const Device& device = DeviceOf(handle);
  const auto& sets = device.descriptors.sets;
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    if (const auto set = sets.Find(write.dstSet)) set->Write(device.resources, write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    const auto source = sets.Find(copy.srcSet), target = sets.Find(copy.dstSet);
    if (source && target) target->Copy(*source, copy);
  }
  device.next.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

VKAPI_ATTR void VKAPI_CALL UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet target,
                                                           VkDescriptorUpdateTemplate update,
                                                           const void* data) {
  const Device& device = DeviceOf(handle);
  const auto set = device.descriptors.sets.Find(target);
  if (const auto known = device.descriptors.templates.Find(update); known && set) {
    for (const auto& entry : known->entries) set->Write(device.resources, entry, data);
  }
  device.next.UpdateDescriptorSetWithTemplate(handle, target, update, data);
}

}  // namespace

std::vector<Hook> DescriptorHooks() {
  return {WGTUNE_HOOK(CreateDescriptorSetLayout),
          WGTUNE_HOOK(DestroyDescriptorSetLayout),
          WGTUNE_HOOK(CreatePipelineLayout),
          WGTUNE_HOOK(DestroyPipelineLayout),
          WGTUNE_HOOK(CreateDescriptorUpdateTemplate),
          WGTUNE_HOOK(DestroyDescriptorUpdateTemplate),
          WGTUNE_HOOK(AllocateDescriptorSets),
          WGTUNE_HOOK(FreeDescriptorSets),
          WGTUNE_HOOK(ResetDescriptorPool),
          WGTUNE_HOOK(DestroyDescriptorPool),
          WGTUNE_HOOK(UpdateDescriptorSets),
          WGTUNE_HOOK(UpdateDescriptorSetWithTemplate)};
}

}  // namespace wgtune::layer
