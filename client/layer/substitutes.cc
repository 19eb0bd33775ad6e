#include "client/layer/substitutes.h"

#include <algorithm>
#include <map>
#include <optional>

#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

// The program's group counts that run exactly the invocations of the rule, if the rule applies and
// changes the size.
std::optional<Triple> GroupsToReplace(const Substitution& rule, const PipelineFacts& facts) {
  if (rule.key != facts.key || TheMission()->orders.modules[rule.module] != facts.module) {
    return std::nullopt;
  }
  for (const Substitution::Condition& condition : rule.conditions) {
    if (facts.ValueOf(condition.id, condition.default_bits) != condition.bits) return std::nullopt;
  }
  Triple groups = {};
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    const uint64_t size = facts.ValueOf(rule.size_ids[axis], rule.declared[axis]);
    const uint64_t range = uint64_t{rule.new_size[axis]} * rule.new_groups[axis];
    if (size == 0 || range % size != 0 || range > UINT32_MAX) return std::nullopt;
    groups[axis] = range / size;
  }
  if (groups == rule.new_groups) return std::nullopt;
  return groups;
}

std::shared_ptr<const VkPipeline> BuildPipeline(const Device& device,
                                                const VkComputePipelineCreateInfo& original,
                                                const PipelineFacts& facts,
                                                const Substitution& rule) {
  std::map<uint32_t, ConstantBits> constants;
  for (const ConstantBits& constant : facts.constants) constants[constant.id] = constant;
  for (const ConstantBits& constant : rule.new_constants) constants[constant.id] = constant;
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint64_t> values;
  for (const auto& [id, constant] : constants) {
    entries.push_back({id, static_cast<uint32_t>(values.size() * sizeof(uint64_t)), constant.size});
    values.push_back(constant.bits);
  }
  const VkSpecializationInfo specialization = {static_cast<uint32_t>(entries.size()),
                                               entries.data(), values.size() * sizeof(uint64_t),
                                               values.data()};

  const std::string& code = TheMission()->orders.modules[rule.new_module];
  const VkShaderModuleCreateInfo module_info = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = code.size(),
      .pCode = reinterpret_cast<const uint32_t*>(code.data())};
  VkShaderModule module = VK_NULL_HANDLE;
  if (device.next.CreateShaderModule(device.handle, &module_info, nullptr, &module) != VK_SUCCESS) {
    return nullptr;
  }
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = facts.key.subgroup};
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = original.stage,
                                      .layout = original.layout};
  info.stage.pNext = facts.key.subgroup != 0 ? &subgroup : nullptr;
  info.stage.module = module;
  info.stage.pSpecializationInfo = &specialization;
  // The program's pipeline cache stays as it would be without the layer.
  VkPipeline pipeline = VK_NULL_HANDLE;
  const VkResult result = device.next.CreateComputePipelines(device.handle, VK_NULL_HANDLE, 1,
                                                             &info, nullptr, &pipeline);
  device.next.DestroyShaderModule(device.handle, module, nullptr);
  if (result != VK_SUCCESS) return nullptr;
  return {new VkPipeline(pipeline), [&device](const VkPipeline* owned) {
            device.next.DestroyPipeline(device.handle, *owned, nullptr);
            delete owned;
          }};
}

}  // namespace

std::vector<Substitute> BuildSubstitutes(const Device& device,
                                         const VkComputePipelineCreateInfo& info,
                                         const PipelineFacts& facts) {
  std::vector<Substitute> substitutes;
  std::map<Triple, std::shared_ptr<const VkPipeline>> by_size;
  for (const Substitution& rule : TheMission()->orders.substitutions) {
    const std::optional<Triple> groups = GroupsToReplace(rule, facts);
    if (!groups || std::ranges::count(substitutes, *groups, &Substitute::groups) != 0) continue;
    auto& pipeline = by_size[rule.new_size];
    if (!pipeline) pipeline = BuildPipeline(device, info, facts, rule);
    if (pipeline) substitutes.push_back({*groups, pipeline, rule.new_groups});
  }
  return substitutes;
}

}  // namespace wgtune::layer
