#pragma once

#include <absl/status/statusor.h>
#include <wgtune/wgtune.h>

#include <optional>
#include <string>

#include "wgtune/v1/launch.pb.h"

namespace wgtune::lib {

// An application's VkComputePipelineCreateInfo, copied: its recipe, and what a recipe cannot say.
struct CreateInfo {
  // `robust_device`: robustBufferAccess is enabled. Leaves the recipe's module unset.
  static absl::StatusOr<CreateInfo> Read(const WgtuneKernelInfo& info, bool robust_device);

  // Equal for two recipes under two create-infos only if one pipeline serves both.
  std::string KeyOf(const v1::Recipe& variant) const;

  v1::Recipe recipe;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  // Without FAIL_ON_PIPELINE_COMPILE_REQUIRED, which `may_compile` stands for.
  VkPipelineCreateFlags flags = 0;
  VkPipelineShaderStageCreateFlags stage_flags = 0;
  bool may_compile = true;
  std::optional<VkPipelineRobustnessCreateInfoEXT> robustness;
};

}  // namespace wgtune::lib
