#pragma once

#include <absl/status/statusor.h>
#include <wgtune/wgtune.h>

#include <memory>

#include "wgtune/v1/device.pb.h"

namespace wgtune::lib {

// The application's device: its functions, its identity and what was enabled on it. Owns nothing.
struct HostDevice {
  static absl::StatusOr<std::shared_ptr<const HostDevice>> Describe(const WgtuneContextInfo& info);

  bool Has(WgtuneFeature feature) const { return (features & feature) != 0; }

  VkDevice handle = VK_NULL_HANDLE;
  VkPipelineCache application_cache = VK_NULL_HANDLE;
  uint32_t features = 0;
  v1::DeviceKey key;
  // Those that decide whether a launch is legal, given the enabled features.
  v1::Limits limits;
  // How every pipeline cache blob for this device starts.
  VkPipelineCacheHeaderVersionOne blob_header = {};

  PFN_vkCreateShaderModule create_shader_module = nullptr;
  PFN_vkDestroyShaderModule destroy_shader_module = nullptr;
  PFN_vkCreatePipelineCache create_pipeline_cache = nullptr;
  PFN_vkDestroyPipelineCache destroy_pipeline_cache = nullptr;
  PFN_vkCreateComputePipelines create_compute_pipelines = nullptr;
  PFN_vkDestroyPipeline destroy_pipeline = nullptr;
  PFN_vkCmdBindPipeline bind_pipeline = nullptr;
  PFN_vkCmdPushConstants push_constants = nullptr;
  PFN_vkCmdDispatch dispatch = nullptr;
};

}  // namespace wgtune::lib
