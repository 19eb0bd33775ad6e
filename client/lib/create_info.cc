#include "client/lib/create_info.h"

#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <map>
#include <span>

#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

const VkBaseInStructure* AsLink(const void* next) {
  return static_cast<const VkBaseInStructure*>(next);
}

v1::Layout::Set SetOf(const VkDescriptorSetLayoutCreateInfo& info) {
  std::span<const VkDescriptorBindingFlags> flags;
  for (const VkBaseInStructure* link = AsLink(info.pNext); link != nullptr; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO) {
      const auto* more = reinterpret_cast<const VkDescriptorSetLayoutBindingFlagsCreateInfo*>(link);
      flags = {more->pBindingFlags, more->bindingCount};
    }
  }
  v1::Layout::Set set;
  set.set_flags(info.flags);
  for (uint32_t i = 0; i < info.bindingCount; ++i) {
    v1::Layout::Binding* binding = set.add_bindings();
    binding->set_binding(info.pBindings[i].binding);
    binding->set_type(info.pBindings[i].descriptorType);
    binding->set_count(info.pBindings[i].descriptorCount);
    binding->set_stages(info.pBindings[i].stageFlags);
    binding->set_flags(i < flags.size() ? flags[i] : 0);
  }
  return set;
}

v1::Layout LayoutOf(const VkPipelineLayoutCreateInfo& info,
                    const VkDescriptorSetLayoutCreateInfo* sets) {
  v1::Layout layout;
  for (const auto& set : std::span(sets, info.setLayoutCount)) *layout.add_sets() = SetOf(set);
  for (const auto& range : std::span(info.pPushConstantRanges, info.pushConstantRangeCount)) {
    v1::Layout::PushRange* described = layout.add_push_ranges();
    described->set_stages(range.stageFlags);
    described->set_offset(range.offset);
    described->set_size(range.size);
  }
  return layout;
}

absl::Status ReadConstants(const VkSpecializationInfo& info, v1::Recipe& recipe) {
  std::map<uint32_t, v1::ConstantValue> by_id;
  for (const auto& entry : std::span(info.pMapEntries, info.mapEntryCount)) {
    uint64_t bits = 0;
    if (entry.size == 0 || entry.size > sizeof(bits) || entry.offset + entry.size > info.dataSize) {
      return BadInput(
          "specialization constant {} has {} bytes at offset {}; it needs 1 to 8 bytes "
          "within the {} of dataSize",
          entry.constantID, entry.size, entry.offset, info.dataSize);
    }
    std::memcpy(&bits, static_cast<const char*>(info.pData) + entry.offset, entry.size);
    v1::ConstantValue& constant = by_id[entry.constantID];
    constant.set_id(entry.constantID);
    constant.set_bits(bits);
    constant.set_size(entry.size);
  }
  for (const auto& [id, constant] : by_id) *recipe.add_constants() = constant;
  return absl::OkStatus();
}

// A structure that is not understood might change the pipeline, so it is refused and not dropped.
absl::Status ReadChain(const void* next, CreateInfo& into) {
  for (const VkBaseInStructure* link = AsLink(next); link != nullptr; link = link->pNext) {
    switch (link->sType) {
      case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
        into.recipe.set_subgroup(
            reinterpret_cast<const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo*>(link)
                ->requiredSubgroupSize);
        break;
      case VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT:
        into.robustness = *reinterpret_cast<const VkPipelineRobustnessCreateInfoEXT*>(link);
        into.robustness->pNext = nullptr;
        break;
      case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
      case VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
      case VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT:
        break;
      default:
        return BadInput(
            "the pipeline's create-info chains a structure of type {}, which wgtune "
            "cannot pass on; leave it out",
            static_cast<int64_t>(link->sType));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CreateInfo> CreateInfo::Read(const WgtuneKernelInfo& info, bool robust_device) {
  const VkComputePipelineCreateInfo* pipeline = info.pipeline;
  if (pipeline == nullptr || pipeline->layout == VK_NULL_HANDLE ||
      pipeline->stage.pName == nullptr) {
    return BadInput("WgtuneKernelInfo.pipeline needs a create-info with a layout and stage.pName");
  }
  if (info.layout == nullptr || (info.layout->setLayoutCount != 0 && info.set_layouts == nullptr)) {
    return BadInput(
        "WgtuneKernelInfo needs `layout` and `set_layouts`: the create-infos that the "
        "pipeline layout was made from");
  }
  CreateInfo read;
  read.recipe.set_entry(pipeline->stage.pName);
  *read.recipe.mutable_layout() = LayoutOf(*info.layout, info.set_layouts);
  if (pipeline->stage.pSpecializationInfo != nullptr) {
    RETURN_IF_ERROR(ReadConstants(*pipeline->stage.pSpecializationInfo, read.recipe));
  }
  RETURN_IF_ERROR(ReadChain(pipeline->pNext, read));
  RETURN_IF_ERROR(ReadChain(pipeline->stage.pNext, read));

  read.layout = pipeline->layout;
  read.stage_flags = pipeline->stage.flags;
  read.may_compile =
      (pipeline->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0;
  // A base pipeline is only a hint, and its handle might not live as long as the kernel.
  read.flags = pipeline->flags & ~(VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                                   VK_PIPELINE_CREATE_DERIVATIVE_BIT);

  const VkPipelineRobustnessBufferBehaviorEXT buffers =
      read.robustness.value_or(VkPipelineRobustnessCreateInfoEXT{}).storageBuffers;
  v1::Options* options = read.recipe.mutable_options();
  options->set_robustness(buffers == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT
                              ? robust_device
                              : buffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT);
  options->set_full_subgroups(
      (read.stage_flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0);
  options->set_protected_access((read.flags & VK_PIPELINE_CREATE_PROTECTED_ACCESS_ONLY_BIT_EXT) !=
                                0);
  return read;
}

std::string CreateInfo::KeyOf(const v1::Recipe& variant) const {
  const auto robust = robustness.value_or(VkPipelineRobustnessCreateInfoEXT{});
  const std::array<int, 3> behaviours = {robust.storageBuffers, robust.uniformBuffers,
                                         robust.images};
  return fmt::format("{} {} {} {} {}", reinterpret_cast<uint64_t>(layout), flags, stage_flags,
                     fmt::join(behaviours, " "), variant.SerializeAsString());
}

}  // namespace wgtune::lib
