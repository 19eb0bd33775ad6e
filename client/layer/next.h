#pragma once

#include <vulkan/vulkan_core.h>

namespace wgtune::layer {

// Functions that the oldest supported headers lack. The layer reads none of their structures, but
// must know when a program calls them.
using PFN_vkCmdPushDescriptorSet = PFN_vkCmdPushDescriptorSetKHR;
using PFN_vkCmdPushDescriptorSetWithTemplate = PFN_vkCmdPushDescriptorSetWithTemplateKHR;
using PFN_vkCmdBindShadersEXT = void(VKAPI_PTR*)(VkCommandBuffer, uint32_t,
                                                 const VkShaderStageFlagBits*, const void*);
using OpaqueCommand = void(VKAPI_PTR*)(VkCommandBuffer, const void*);
using PFN_vkCmdBindDescriptorSets2 = OpaqueCommand;
using PFN_vkCmdPushConstants2 = OpaqueCommand;
using PFN_vkCmdPushDescriptorSet2 = OpaqueCommand;
using PFN_vkCmdPushDescriptorSetWithTemplate2 = OpaqueCommand;

// clang-format off
#define WGTUNE_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) \
  X(BindBufferMemory) X(CmdBindDescriptorSets) X(CmdBindDescriptorSets2) X(CmdBindPipeline) \
  X(CmdBindShadersEXT) X(CmdCopyBuffer) X(CmdCopyImageToBuffer) X(CmdDispatch) \
  X(CmdDispatchBase) X(CmdDispatchIndirect) X(CmdExecuteCommands) X(CmdPipelineBarrier) \
  X(CmdPushConstants) X(CmdPushConstants2) X(CmdPushDescriptorSet) X(CmdPushDescriptorSet2) \
  X(CmdPushDescriptorSetWithTemplate) X(CmdPushDescriptorSetWithTemplate2) X(CmdSetEvent) \
  X(CreateBuffer) X(CreateBufferView) X(CreateComputePipelines) X(CreateDescriptorSetLayout) \
  X(CreateDescriptorUpdateTemplate) X(CreateEvent) X(CreateImage) X(CreateImageView) \
  X(CreatePipelineLayout) X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) \
  X(DestroyBufferView) X(DestroyCommandPool) X(DestroyDescriptorPool) \
  X(DestroyDescriptorSetLayout) X(DestroyDescriptorUpdateTemplate) X(DestroyDevice) \
  X(DestroyEvent) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) \
  X(DestroyPipelineLayout) X(DestroySampler) X(DestroyShaderModule) X(DeviceWaitIdle) \
  X(FreeCommandBuffers) X(FreeDescriptorSets) X(FreeMemory) X(GetBufferMemoryRequirements) \
  X(GetDeviceBufferMemoryRequirements) X(GetDeviceImageMemoryRequirements) X(GetEventStatus) \
  X(GetFenceStatus) X(GetSemaphoreCounterValue) X(MapMemory) X(QueueSubmit) X(QueueSubmit2) \
  X(QueueWaitIdle) X(ResetDescriptorPool) X(UpdateDescriptorSetWithTemplate) \
  X(UpdateDescriptorSets) X(WaitForFences) X(WaitSemaphores)
// clang-format on

// The device functions of the next layer or the driver. Each also stands for its KHR twin.
struct Next {
#define WGTUNE_DECLARE(name) PFN_vk##name name = nullptr;
  WGTUNE_DEVICE_FUNCTIONS(WGTUNE_DECLARE)
#undef WGTUNE_DECLARE
};

}  // namespace wgtune::layer
