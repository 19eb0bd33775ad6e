#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

#include "wgtune/v1/device.pb.h"
#include "wgtune/v1/launch.pb.h"

namespace wgtune {

// The recipe of one region of a launch.
v1::Recipe RecipeOf(const v1::Launch& launch, const v1::Region& region, const std::string& entry,
                    const v1::Options& options, const v1::Layout& layout);

// The handles that a pipeline is built with. The caller owns them, and they match the recipe.
struct PipelineContext {
  VkDevice device = VK_NULL_HANDLE;
  PFN_vkCreateComputePipelines create = nullptr;
  VkShaderModule module = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipelineCache cache = VK_NULL_HANDLE;
  // Added to what the recipe implies.
  VkPipelineCreateFlags flags = 0;
  const void* next = nullptr;
  VkPipelineShaderStageCreateFlags stage_flags = 0;
};

// Builds a recipe. Daemon and clients both build through here, since a driver's cache hits only
// if their create-infos agree. Returns what vkCreateComputePipelines does.
VkResult CreatePipeline(const v1::Recipe& recipe, const PipelineContext& context,
                        VkPipeline* pipeline);

v1::DeviceKey DeviceKeyOf(const VkPhysicalDeviceProperties& properties);

}  // namespace wgtune
