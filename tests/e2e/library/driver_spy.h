#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>

namespace wgtune::e2e {

// What the library has asked of the driver, through SpyingGetInstanceProcAddr.
struct DriverCalls {
  std::atomic<int> pipelines_created = 0;
  std::atomic<int> pipelines_alive = 0;
  std::atomic<int> blobs_loaded = 0;
  // While positive, each build that may compile takes one off and fails.
  std::atomic<int> failures_to_come = 0;
};

// Resets the process's counts, and returns them.
DriverCalls& WatchDriver();

PFN_vkVoidFunction SpyingGetInstanceProcAddr(VkInstance instance, const char* name);

}  // namespace wgtune::e2e
