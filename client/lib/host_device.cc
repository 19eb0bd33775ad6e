#include "client/lib/host_device.h"

#include <dlfcn.h>

#include <algorithm>

#include "kernel/launch/dims.h"
#include "kernel/pipeline/pipeline.h"
#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

// The loader is opened and not linked, since hosts that bring their own need not have one.
PFN_vkGetInstanceProcAddr LoaderEntryPoint() {
  static void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) return nullptr;
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
}

template <typename Getter, typename Handle, typename Function>
absl::Status LoadFunction(Getter get, Handle handle, const char* name, Function& function) {
  function = reinterpret_cast<Function>(get(handle, name));
  if (function != nullptr) return absl::OkStatus();
  return BadInput("Vulkan has no {}; create the instance with apiVersion 1.1 or later", name);
}

void ReadProperties(PFN_vkGetPhysicalDeviceProperties2 get, VkPhysicalDevice physical,
                    HostDevice& device) {
  const bool size_control = device.Has(WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL);
  VkPhysicalDeviceSubgroupSizeControlProperties control = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
      .pNext = size_control ? &control : nullptr};
  VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                     .pNext = &subgroups};
  get(physical, &all);

  device.key = DeviceKeyOf(all.properties);
  const VkPhysicalDeviceLimits& limits = all.properties.limits;
  Assign(ToDims(limits.maxComputeWorkGroupSize), device.limits.mutable_max_local());
  Assign(ToDims(limits.maxComputeWorkGroupCount), device.limits.mutable_max_groups());
  device.limits.set_max_invocations(limits.maxComputeWorkGroupInvocations);
  device.limits.set_subgroup_size(subgroups.subgroupSize);
  device.limits.set_max_subgroups(control.maxComputeWorkgroupSubgroups);
  if ((control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) {
    for (uint32_t size = control.maxSubgroupSize; size >= std::max(control.minSubgroupSize, 1U);
         size /= 2) {
      device.limits.add_subgroup_sizes(size);
    }
  }
  // Only the application's own create-info ever asks for them.
  device.limits.set_full_subgroups(true);
  device.blob_header = {sizeof(VkPipelineCacheHeaderVersionOne),
                        VK_PIPELINE_CACHE_HEADER_VERSION_ONE, all.properties.vendorID,
                        all.properties.deviceID};
  std::ranges::copy(all.properties.pipelineCacheUUID, device.blob_header.pipelineCacheUUID);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const HostDevice>> HostDevice::Describe(
    const WgtuneContextInfo& info) {
  if (info.instance == nullptr || info.physical_device == nullptr || info.device == nullptr) {
    return BadInput("WgtuneContextInfo needs an instance, a physical_device and a device");
  }
  const PFN_vkGetInstanceProcAddr from_instance =
      info.get_instance_proc_addr != nullptr ? info.get_instance_proc_addr : LoaderEntryPoint();
  if (from_instance == nullptr) {
    return BadInput("cannot load libvulkan.so.1; set WgtuneContextInfo.get_instance_proc_addr");
  }
  PFN_vkGetDeviceProcAddr from_device = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 get_properties = nullptr;
  RETURN_IF_ERROR(LoadFunction(from_instance, info.instance, "vkGetDeviceProcAddr", from_device));
  RETURN_IF_ERROR(
      LoadFunction(from_instance, info.instance, "vkGetPhysicalDeviceProperties2", get_properties));

  auto device = std::make_shared<HostDevice>();
  device->handle = info.device;
  device->application_cache = info.pipeline_cache;
  device->features = info.features;
  ReadProperties(get_properties, info.physical_device, *device);

  absl::Status status;
  const auto load = [&](const char* name, auto& function) {
    status.Update(LoadFunction(from_device, info.device, name, function));
  };
  load("vkCreateShaderModule", device->create_shader_module);
  load("vkDestroyShaderModule", device->destroy_shader_module);
  load("vkCreatePipelineCache", device->create_pipeline_cache);
  load("vkDestroyPipelineCache", device->destroy_pipeline_cache);
  load("vkCreateComputePipelines", device->create_compute_pipelines);
  load("vkDestroyPipeline", device->destroy_pipeline);
  load("vkCmdBindPipeline", device->bind_pipeline);
  load("vkCmdPushConstants", device->push_constants);
  load("vkCmdDispatch", device->dispatch);
  RETURN_IF_ERROR(status);
  return device;
}

}  // namespace wgtune::lib
