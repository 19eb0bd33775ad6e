#pragma once

#include <absl/status/status.h>

#include <array>
#include <map>
#include <string_view>
#include <vector>
#include <vulkan/vulkan_raii.hpp>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::device {

// Every feature and extension of a physical device that a compute kernel can need. All are enabled
// at once, so that one warm VkDevice serves every job.
class Features {
 public:
  // `statistics` adds VK_KHR_pipeline_executable_properties, which the device must offer.
  Features(const vk::raii::PhysicalDevice& adapter, bool robust, bool statistics);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  // The pNext chain and the extensions for a VkDeviceCreateInfo.
  const void* chain() const { return &core_; }
  const std::vector<const char*>& extensions() const { return extensions_; }

  bool HasExtension(std::string_view name) const;
  bool device_addresses() const { return v12_.bufferDeviceAddress; }
  uint32_t subgroup_size() const { return subgroups_.subgroupSize; }

  // FailedPrecondition, naming the feature, if the kernel needs one that the device lacks.
  absl::Status CheckSupports(const v1::Kernel& kernel) const;

 private:
  // Any extension's feature struct. By number, so that extensions newer than the headers work.
  struct ExtensionBlock {
    int32_t type = 0;
    void* next = nullptr;
    std::array<VkBool32, 16> flags{};
  };

  // The name of what a capability needs, if the device lacks it; else null.
  const char* Lacks(uint32_t capability) const;

  uint32_t api_version_;
  vk::PhysicalDeviceSubgroupProperties subgroups_;
  vk::PhysicalDeviceFeatures2 core_;
  vk::PhysicalDeviceVulkan11Features v11_;
  vk::PhysicalDeviceVulkan12Features v12_;
  vk::PhysicalDeviceVulkan13Features v13_;
  vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics_;
  std::map<std::string_view, ExtensionBlock> blocks_;
  std::vector<const char*> extensions_;
};

}  // namespace wgtune::device
