#include "tests/e2e/library/driver_spy.h"

#include <string_view>

namespace wgtune::e2e {
namespace {

DriverCalls spied_calls;

VkResult SpyCreatePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                            const VkComputePipelineCreateInfo* infos,
                            const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  if (spied_calls.failures_to_come > 0 &&
      (infos->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0) {
    --spied_calls.failures_to_come;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const VkResult result =
      vkCreateComputePipelines(device, cache, count, infos, allocator, pipelines);
  if (result == VK_SUCCESS) {
    ++spied_calls.pipelines_created;
    ++spied_calls.pipelines_alive;
  }
  return result;
}

void SpyDestroyPipeline(VkDevice device, VkPipeline pipeline,
                        const VkAllocationCallbacks* allocator) {
  --spied_calls.pipelines_alive;
  vkDestroyPipeline(device, pipeline, allocator);
}

VkResult SpyCreateCache(VkDevice device, const VkPipelineCacheCreateInfo* info,
                        const VkAllocationCallbacks* allocator, VkPipelineCache* cache) {
  ++spied_calls.blobs_loaded;
  return vkCreatePipelineCache(device, info, allocator, cache);
}

template <typename Function>
PFN_vkVoidFunction Erased(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction SpyGetDeviceProcAddr(VkDevice device, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkCreateComputePipelines") return Erased(SpyCreatePipelines);
  if (wanted == "vkDestroyPipeline") return Erased(SpyDestroyPipeline);
  if (wanted == "vkCreatePipelineCache") return Erased(SpyCreateCache);
  return vkGetDeviceProcAddr(device, name);
}

}  // namespace

DriverCalls& WatchDriver() {
  spied_calls.pipelines_created = 0;
  spied_calls.pipelines_alive = 0;
  spied_calls.blobs_loaded = 0;
  spied_calls.failures_to_come = 0;
  return spied_calls;
}

PFN_vkVoidFunction SpyingGetInstanceProcAddr(VkInstance instance, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") return Erased(SpyGetDeviceProcAddr);
  return vkGetInstanceProcAddr(instance, name);
}

}  // namespace wgtune::e2e
