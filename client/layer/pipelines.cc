#include "client/layer/pipelines.h"

#include <cstring>
#include <span>

#include "client/layer/chain.h"
#include "client/layer/device.h"
#include "client/layer/hooks.h"
#include "client/layer/mission.h"
#include "client/layer/substitutes.h"

namespace wgtune::layer {
namespace {

constexpr VkStructureType kRequiredSubgroup =
    VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;

std::string_view CodeOf(const VkShaderModuleCreateInfo& info) {
  return {reinterpret_cast<const char*>(info.pCode), info.codeSize};
}

std::span<const VkSpecializationMapEntry> EntriesOf(const VkSpecializationInfo* info) {
  if (info == nullptr) return {};
  return {info->pMapEntries, info->mapEntryCount};
}

PipelineFacts FactsOf(const Device& device, const VkPipelineShaderStageCreateInfo& stage) {
  PipelineFacts facts = {.key = device.key};
  if (stage.pName != nullptr) facts.key.entry = stage.pName;
  if (const auto* required = FindInChain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          stage.pNext, kRequiredSubgroup)) {
    facts.key.subgroup = required->requiredSubgroupSize;
  }
  if (stage.module != VK_NULL_HANDLE) {
    if (const auto code = device.modules.Find(stage.module)) facts.module = *code;
  } else if (const auto* info = FindInChain<VkShaderModuleCreateInfo>(
                 stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    facts.module = CodeOf(*info);
  }
  for (const VkSpecializationMapEntry& entry : EntriesOf(stage.pSpecializationInfo)) {
    ConstantBits& constant = facts.constants.emplace_back();
    constant.id = entry.constantID;
    // Only an entry that the module ignores can be longer.
    constant.size = std::min(entry.size, sizeof constant.bits);
    std::memcpy(&constant.bits,
                static_cast<const char*>(stage.pSpecializationInfo->pData) + entry.offset,
                constant.size);
  }
  return facts;
}

std::string ObstacleOfPipeline(const VkComputePipelineCreateInfo& info,
                               const PipelineFacts& facts) {
  // None of these changes what a plain dispatch computes.
  constexpr VkPipelineCreateFlags kHarmless =
      VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
      VK_PIPELINE_CREATE_DISPATCH_BASE_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
      VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  if ((info.flags & VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) != 0) {
    return "its pipeline uses descriptor buffers";
  }
  if (const uint32_t flags = info.flags & ~kHarmless) {
    return "its pipeline has the create flags " + std::to_string(flags);
  }
  if (const uint32_t flags =
          info.stage.flags & ~VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT) {
    return "its shader stage has the create flags " + std::to_string(flags);
  }
  for (const VkBaseInStructure* stranger :
       {FindStranger(info.pNext, {VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO}),
        FindStranger(info.stage.pNext,
                     {kRequiredSubgroup, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                      VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT})}) {
    if (stranger != nullptr) {
      return "its pipeline has an extension that wgtune does not know (structure type " +
             std::to_string(stranger->sType) + ")";
    }
  }
  return facts.module.empty() ? "its shader module has an extension that wgtune does not know" : "";
}

void AdoptPipeline(Device& device, const VkComputePipelineCreateInfo& info, VkPipeline handle) {
  PipelineFacts facts = FactsOf(device, info.stage);
  Pipeline pipeline = {.handle = handle, .obstacle = ObstacleOfPipeline(info, facts)};
  if (TheMission()->captures()) {
    pipeline.used = FindUsedBindings(facts.module, facts.key.entry);
    pipeline.facts = device.recorder.Intern(std::move(facts));
  } else {
    if (pipeline.obstacle.empty()) pipeline.substitutes = BuildSubstitutes(device, info, facts);
    if (pipeline.substitutes.empty()) return;
  }
  device.pipelines.Put(handle, std::move(pipeline));
}

VKAPI_ATTR VkResult VKAPI_CALL CreateShaderModule(VkDevice handle,
                                                  const VkShaderModuleCreateInfo* info,
                                                  const VkAllocationCallbacks* allocator,
                                                  VkShaderModule* module) {
  Device& device = DeviceOf(handle);
  const VkResult result = device.next.CreateShaderModule(handle, info, allocator, module);
  if (result != VK_SUCCESS || info->flags != 0 || info->pNext != nullptr) return result;
  const Mission& mission = *TheMission();
  if (mission.captures() || std::ranges::count(mission.orders.modules, CodeOf(*info)) != 0) {
    device.modules.Put(*module, std::string(CodeOf(*info)));
  }
  return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                               const VkAllocationCallbacks* allocator) {
  Device& device = DeviceOf(handle);
  device.modules.Take(module);
  device.next.DestroyShaderModule(handle, module, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateComputePipelines(VkDevice handle, VkPipelineCache cache,
                                                      uint32_t count,
                                                      const VkComputePipelineCreateInfo* infos,
                                                      const VkAllocationCallbacks* allocator,
                                                      VkPipeline* pipelines) {
  Device& device = DeviceOf(handle);
  const VkResult result =
      device.next.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
  for (uint32_t i = 0; i < count && result >= VK_SUCCESS; ++i) {
    if (pipelines[i] != VK_NULL_HANDLE) AdoptPipeline(device, infos[i], pipelines[i]);
  }
  return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                           const VkAllocationCallbacks* allocator) {
  Device& device = DeviceOf(handle);
  // A command buffer may still point to the entry, which must not keep the substitutes alive.
  if (const auto known = device.pipelines.Take(pipeline)) known->substitutes.clear();
  device.next.DestroyPipeline(handle, pipeline, allocator);
}

}  // namespace

std::vector<Hook> PipelineHooks() {
  return {WGTUNE_HOOK(CreateShaderModule), WGTUNE_HOOK(DestroyShaderModule),
          WGTUNE_HOOK(CreateComputePipelines), WGTUNE_HOOK(DestroyPipeline)};
}

}  // namespace wgtune::layer
