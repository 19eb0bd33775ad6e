#pragma once

#include <wgtune/wgtune.h>

#include <memory>
#include <string>
#include <vector>

// The Vulkan side of an application that uses the library. Trouble is reported by throwing.
namespace wgtune::e2e {

struct HostOptions {
  // WgtuneFeature bits, which are enabled on the device.
  uint32_t features = WGTUNE_FEATURE_CACHE_CONTROL;
  // Empty takes the first.
  std::string device_name;
  // Told of each error and warning of the validation layer, which must then be loaded.
  void (*complain)(const char* message) = nullptr;
};

struct LayoutOptions {
  // Storage buffers at bindings 0, 1, ... of set 0.
  uint32_t buffers = 2;
  VkShaderStageFlags stages = VK_SHADER_STAGE_COMPUTE_BIT;
  bool push_descriptors = false;
  std::vector<VkPushConstantRange> push_ranges;
};

// A pipeline layout and the create-infos that it was made from. The host owns it.
struct HostLayout {
  LayoutOptions options;
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  VkDescriptorSetLayoutCreateInfo set_info = {};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayoutCreateInfo info = {};
  VkPipelineLayout handle = VK_NULL_HANDLE;
};

// The create-info of a pipeline whose 32-bit constants 0, 1, ... have the given values.
class PipelineInfo {
 public:
  PipelineInfo(std::string spirv, const HostLayout& layout, std::vector<uint32_t> constants = {});
  PipelineInfo(const PipelineInfo&) = delete;
  PipelineInfo& operator=(const PipelineInfo&) = delete;

  // Callers may change both before they use them.
  VkComputePipelineCreateInfo pipeline = {};
  WgtuneKernelInfo kernel = {};

 private:
  std::string spirv_;
  std::vector<uint32_t> values_;
  std::vector<VkSpecializationMapEntry> entries_;
  VkSpecializationInfo specialization_ = {};
};

class VulkanHost {
 public:
  explicit VulkanHost(const HostOptions& options = {});
  ~VulkanHost();

  // With the handles and the features set.
  WgtuneContextInfo ContextInfo() const;
  const HostLayout& AddLayout(const LayoutOptions& options = {});

  // Builds a pipeline without the library or any cache, and holds it for as long as the host lives.
  void Compile(const PipelineInfo& info);

  // Runs a launch with `input` at binding 0 and as many zeros at binding 1, and returns the latter.
  // `push` goes to the start of the push constants.
  std::vector<uint32_t> Run(const HostLayout& layout, const WgtuneLaunch* launch,
                            const std::vector<uint32_t>& input,
                            const std::vector<uint32_t>& push = {});

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace wgtune::e2e
