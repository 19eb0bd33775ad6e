#pragma once

#include <string>

#include "client/layer/capture/descriptors.h"
#include "client/layer/capture/recorder.h"
#include "client/layer/handle_map.h"
#include "client/layer/next.h"
#include "client/layer/pipelines.h"

namespace wgtune::layer {

struct Device {
  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr next_address = nullptr;
  Next next;
  // With the device's own fields set.
  PipelineKey key;
  HandleMap<VkShaderModule, std::string> modules;
  HandleMap<VkPipeline, Pipeline> pipelines;

  // The rest serves capturing.
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  PFN_vkGetPhysicalDeviceImageFormatProperties image_support = nullptr;
  VkPhysicalDeviceMemoryProperties memory = {};
  // Why nothing on this device can be captured; else empty.
  std::string obstacle;
  Resources resources;
  Descriptors descriptors;
  Recorder recorder;
};

// The loader's dispatch table, which an instance or device shares with the objects made from it.
template <typename Dispatchable>
void* DispatchKey(Dispatchable handle) {
  return *reinterpret_cast<void**>(handle);
}

inline HandleMap<void*, Device>& Devices() {
  static auto* const devices = new HandleMap<void*, Device>;
  return *devices;
}

// Of a VkDevice, VkQueue or VkCommandBuffer.
template <typename Dispatchable>
Device& DeviceOf(Dispatchable handle) {
  return *Devices().Find(DispatchKey(handle));
}

}  // namespace wgtune::layer
