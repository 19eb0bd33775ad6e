// The driver of FaultyLavapipe and SteadyLavapipe, in vulkan_environment.h.

#include <dlfcn.h>
#include <unistd.h>
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <span>
#include <string_view>
#include <utility>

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
PFN_vkCmdDispatch dispatch;
PFN_vkCmdWriteTimestamp write_timestamp;
PFN_vkGetQueryPoolResults get_query_results;

std::atomic<VkPipeline> culprit;
std::atomic<bool> device_lost;

// The worker reads a batch's timestamps on the thread that recorded it.
thread_local uint64_t groups_since_timestamp;
thread_local std::map<uint32_t, uint64_t> groups_before_query;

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

void Dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  groups_since_timestamp += uint64_t{x} * y * z;
  dispatch(commands, x, y, z);
}

void WriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                    uint32_t query) {
  groups_before_query[query] = std::exchange(groups_since_timestamp, 0);
  write_timestamp(commands, stage, pool, query);
}

// The worker asks for pairs of 64-bit timestamps. The first of each stays true, and the second
// comes sooner than the true one, so both still lie between the submit and the fence.
VkResult GetSteadyResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                          size_t bytes, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  constexpr uint64_t kTicksPerGroup = 4;
  constexpr uint64_t kGroupsAtOnce = 256;
  const VkResult result = get_query_results(device, pool, first, count, bytes, data, stride, flags);
  const std::span ticks(static_cast<uint64_t*>(data), count);
  for (uint32_t end = 1; end < count; end += 2) {
    ticks[end] =
        ticks[end - 1] + kTicksPerGroup * std::max(groups_before_query[first + end], kGroupsAtOnce);
  }
  return result;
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
  if (std::getenv("WGTUNE_TEST_STEADY") == nullptr) return found;
  if (is == "vkCmdDispatch") return Replace(found, dispatch, Dispatch);
  if (is == "vkCmdWriteTimestamp") return Replace(found, write_timestamp, WriteTimestamp);
  if (is == "vkGetQueryPoolResults") return Replace(found, get_query_results, GetSteadyResults);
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
