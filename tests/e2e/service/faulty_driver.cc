// A Vulkan driver that is lavapipe, but for the fault that $WGTUNE_TEST_FAULT names. Only a
// pipeline whose specialization constant 0 is 48 meets it.

#include <dlfcn.h>
#include <unistd.h>
#include <vulkan/vk_icd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

namespace {

void* Lavapipe(const char* symbol) {
  static void* const kLibrary = dlopen("libvulkan_lvp.so", RTLD_NOW);
  return dlsym(kLibrary, symbol);
}

PFN_vkGetDeviceProcAddr get_device_function;
PFN_vkCreateComputePipelines create_pipelines;
PFN_vkDestroyPipeline destroy_pipeline;
PFN_vkCmdBindPipeline bind_pipeline;
PFN_vkQueueSubmit submit;

std::atomic<VkPipeline> culprit;
std::atomic<bool> device_lost;

bool IsCulprit(const VkSpecializationInfo* constants) {
  if (constants == nullptr) return false;
  for (const auto& entry : std::span(constants->pMapEntries, constants->mapEntryCount)) {
    uint32_t value = 0;
    std::memcpy(&value, static_cast<const char*>(constants->pData) + entry.offset, sizeof(value));
    if (entry.constantID == 0 && value == 48) return true;
  }
  return false;
}

VkResult CreatePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                         const VkComputePipelineCreateInfo* infos,
                         const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  const char* const named = std::getenv("WGTUNE_TEST_FAULT");
  const std::string_view fault =
      named != nullptr && IsCulprit(infos->stage.pSpecializationInfo) ? named : "";
  if (fault == "compile-crashes") raise(SIGKILL);
  if (fault == "compile-hangs") pause();
  if (fault == "compile-fails") {
    *pipelines = VK_NULL_HANDLE;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
  const VkResult result = create_pipelines(device, cache, count, infos, allocator, pipelines);
  if (fault == "device-lost") culprit = *pipelines;
  return result;
}

void DestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks* allocator) {
  VkPipeline expected = pipeline;
  culprit.compare_exchange_strong(expected, VK_NULL_HANDLE);
  destroy_pipeline(device, pipeline, allocator);
}

void BindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  if (pipeline == culprit) device_lost = true;
  bind_pipeline(commands, point, pipeline);
}

VkResult Submit(VkQueue queue, uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
  return device_lost ? VK_ERROR_DEVICE_LOST : submit(queue, count, submits, fence);
}

// Keeps lavapipe's function in `real`, and returns ours.
template <typename Function>
PFN_vkVoidFunction Replace(PFN_vkVoidFunction found, Function& real, Function ours) {
  real = reinterpret_cast<Function>(found);
  return reinterpret_cast<PFN_vkVoidFunction>(ours);
}

PFN_vkVoidFunction GetDeviceFunction(VkDevice device, const char* name) {
  const PFN_vkVoidFunction found = get_device_function(device, name);
  const std::string_view is = name;
  if (is == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(GetDeviceFunction);
  if (is == "vkCreateComputePipelines") return Replace(found, create_pipelines, CreatePipelines);
  if (is == "vkDestroyPipeline") return Replace(found, destroy_pipeline, DestroyPipeline);
  if (is == "vkCmdBindPipeline") return Replace(found, bind_pipeline, BindPipeline);
  if (is == "vkQueueSubmit") return Replace(found, submit, Submit);
  return found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the loader's names.
extern "C" [[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(
    uint32_t* pVersion) {
  return reinterpret_cast<PFN_vkNegotiateLoaderICDInterfaceVersion>(Lavapipe(__func__))(pVersion);
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(
    VkInstance instance, const char* pName) {
  const PFN_vkVoidFunction found =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(Lavapipe(__func__))(instance, pName);
  if (found == nullptr || std::string_view(pName) != "vkGetDeviceProcAddr") return found;
  return Replace(found, get_device_function, GetDeviceFunction);
}
// NOLINTEND(readability-identifier-naming)
