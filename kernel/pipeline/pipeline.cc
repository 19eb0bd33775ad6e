#include "kernel/pipeline/pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace wgtune {

v1::Recipe RecipeOf(const v1::Launch& launch, const v1::Region& region, const std::string& entry,
                    const v1::Options& options, const v1::Layout& layout) {
  v1::Recipe recipe;
  recipe.set_module_sha256(launch.module_sha256());
  recipe.set_entry(entry);
  *recipe.mutable_constants() = region.constants();
  recipe.set_subgroup(launch.subgroup());
  *recipe.mutable_options() = options;
  *recipe.mutable_layout() = layout;
  return recipe;
}

VkResult CreatePipeline(const v1::Recipe& recipe, const PipelineContext& context,
                        VkPipeline* pipeline) {
  // Each value has a slot of eight bytes; on a little-endian host its first `size` bytes hold it.
  std::vector<uint64_t> slots;
  std::vector<VkSpecializationMapEntry> entries;
  for (const v1::ConstantValue& constant : recipe.constants()) {
    entries.push_back(
        {constant.id(), static_cast<uint32_t>(slots.size() * sizeof(uint64_t)), constant.size()});
    slots.push_back(constant.bits());
  }
  const VkSpecializationInfo specialization = {static_cast<uint32_t>(entries.size()),
                                               entries.data(), slots.size() * sizeof(uint64_t),
                                               slots.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = recipe.subgroup()};

  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .pNext = context.next,
      .flags = context.flags,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = recipe.subgroup() != 0 ? &subgroup : nullptr,
                .flags = context.stage_flags,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = context.module,
                .pName = recipe.entry().c_str(),
                .pSpecializationInfo = &specialization},
      .layout = context.layout,
      .basePipelineIndex = -1};
  if (recipe.subgroup() != 0) {
    info.stage.flags &= ~VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
  }
  if (recipe.options().full_subgroups()) {
    info.stage.flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  if (recipe.options().protected_access()) {
    info.flags |= VK_PIPELINE_CREATE_PROTECTED_ACCESS_ONLY_BIT_EXT;
  }
  return context.create(context.device, context.cache, 1, &info, nullptr, pipeline);
}

v1::DeviceKey DeviceKeyOf(const VkPhysicalDeviceProperties& properties) {
  v1::DeviceKey key;
  key.set_vendor_id(properties.vendorID);
  key.set_device_id(properties.deviceID);
  key.set_driver_version(properties.driverVersion);
  key.set_pipeline_cache_uuid(fmt::format("{:02x}", fmt::join(properties.pipelineCacheUUID, "")));
  return key;
}

}  // namespace wgtune
