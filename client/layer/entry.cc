// The layer's side of the loader interface: instances, devices and the look-up of functions.
#include <vulkan/vk_layer.h>

#include <cstdio>
#include <span>

#include "client/layer/chain.h"
#include "client/layer/commands.h"
#include "client/layer/device.h"
#include "client/layer/hooks.h"
#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

struct Instance {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr next_address;
  PFN_vkDestroyInstance destroy;
  PFN_vkGetPhysicalDeviceProperties properties;
  PFN_vkGetPhysicalDeviceMemoryProperties memory_properties;
  PFN_vkGetPhysicalDeviceImageFormatProperties image_support;
};

HandleMap<void*, Instance>& Instances() {
  static auto* const instances = new HandleMap<void*, Instance>;
  return *instances;
}

// Takes the link to the next layer out of a create-info, as the loader asks of each layer.
template <typename Link>
auto* TakeLink(const void* chain, VkStructureType type) {
  const Link* link = FindInChain<Link>(chain, type);
  while (link->function != VK_LAYER_LINK_INFO) link = FindInChain<Link>(link->pNext, type);
  auto* own = link->u.pLayerInfo;
  const_cast<Link*>(link)->u.pLayerInfo = own->pNext;
  return own;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateInstance(const VkInstanceCreateInfo* info,
                                              const VkAllocationCallbacks* allocator,
                                              VkInstance* handle) {
  const auto next = TakeLink<VkLayerInstanceCreateInfo>(
                        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                        ->pfnNextGetInstanceProcAddr;
#define WGTUNE_NEXT(instance, name) reinterpret_cast<PFN_vk##name>(next(instance, "vk" #name))
  const VkResult result = WGTUNE_NEXT(VK_NULL_HANDLE, CreateInstance)(info, allocator, handle);
  if (result != VK_SUCCESS) return result;
  Instances().Put(DispatchKey(*handle),
                  Instance{*handle, next, WGTUNE_NEXT(*handle, DestroyInstance),
                           WGTUNE_NEXT(*handle, GetPhysicalDeviceProperties),
                           WGTUNE_NEXT(*handle, GetPhysicalDeviceMemoryProperties),
                           WGTUNE_NEXT(*handle, GetPhysicalDeviceImageFormatProperties)});
#undef WGTUNE_NEXT
  return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyInstance(VkInstance handle,
                                           const VkAllocationCallbacks* allocator) {
  if (handle != VK_NULL_HANDLE) Instances().Take(DispatchKey(handle))->destroy(handle, allocator);
}

PipelineKey KeyOfDevice(const VkPhysicalDeviceProperties& properties,
                        const VkDeviceCreateInfo& info) {
  PipelineKey key = {properties.vendorID, properties.deviceID, properties.driverVersion};
  for (const uint8_t byte : properties.pipelineCacheUUID) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", byte);
    key.cache_uuid += digits;
  }
  const auto* chained = FindInChain<VkPhysicalDeviceFeatures2>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const auto* features = chained != nullptr ? &chained->features : info.pEnabledFeatures;
  key.robust = features != nullptr && features->robustBufferAccess != VK_FALSE;
  return key;
}

std::string ObstacleOfDevice(const VkDeviceCreateInfo& info) {
  const auto* group = FindInChain<VkDeviceGroupDeviceCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  if (group != nullptr && group->physicalDeviceCount > 1) return "it runs on a group of devices";
  for (const auto& queue : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queue.flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
      return "its device has protected queues";
  }
  return "";
}

void LoadFunctions(Device& device) {
  const auto load = [&](const std::string& name) {
    const PFN_vkVoidFunction twin = device.next_address(device.handle, (name + "KHR").c_str());
    return twin != nullptr ? twin : device.next_address(device.handle, name.c_str());
  };
#define WGTUNE_LOAD(name) device.next.name = reinterpret_cast<PFN_vk##name>(load("vk" #name));
  WGTUNE_DEVICE_FUNCTIONS(WGTUNE_LOAD)
#undef WGTUNE_LOAD
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDevice(VkPhysicalDevice physical,
                                            const VkDeviceCreateInfo* info,
                                            const VkAllocationCallbacks* allocator,
                                            VkDevice* handle) {
  const auto instance = Instances().Find(DispatchKey(physical));
  const VkLayerDeviceLink link =
      *TakeLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(
      instance->handle, "vkCreateDevice"))(physical, info, allocator, handle);
  if (result != VK_SUCCESS) return result;
  auto device = std::make_shared<Device>();
  device->handle = *handle;
  device->next_address = link.pfnNextGetDeviceProcAddr;
  LoadFunctions(*device);
  VkPhysicalDeviceProperties properties;
  instance->properties(physical, &properties);
  device->key = KeyOfDevice(properties, *info);
  device->physical = physical;
  device->image_support = instance->image_support;
  instance->memory_properties(physical, &device->memory);
  device->obstacle = ObstacleOfDevice(*info);
  Devices().Put(DispatchKey(*handle), std::move(device));
  if (const Mission* mission = TheMission()) ++mission->counters->devices;
  return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  const auto device = Devices().Take(DispatchKey(handle));
  // What the program leaks must not make the layer leak, or call a device that is gone.
  ForgetCommandBuffers(*device);
  device->pipelines.TakeIf([](const Pipeline&) { return true; });
  device->next.DestroyDevice(handle, allocator);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice handle, const char* name);

std::vector<Hook> DeviceHooks() {
  std::vector<Hook> hooks = {WGTUNE_HOOK(GetDeviceProcAddr), WGTUNE_HOOK(DestroyDevice)};
  const auto add = [&](std::initializer_list<std::vector<Hook>> lists) {
    for (const auto& list : lists) hooks.insert(hooks.end(), list.begin(), list.end());
  };
  const Mission* mission = TheMission();
  if (mission == nullptr) return hooks;
  add({PipelineHooks(), CommandHooks()});
  if (mission->captures()) add({ResourceHooks(), DescriptorHooks(), BindingHooks(), WaitHooks()});
  return hooks;
}

PFN_vkVoidFunction FindHook(const std::vector<Hook>& hooks, std::string_view name) {
  if (name.ends_with("KHR")) name.remove_suffix(3);
  const auto found = std::ranges::find(hooks, name, &Hook::name);
  return found == hooks.end() ? nullptr : found->function;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice handle, const char* name) {
  static const auto* const hooks = new std::vector<Hook>(DeviceHooks());
  const PFN_vkVoidFunction next = DeviceOf(handle).next_address(handle, name);
  const PFN_vkVoidFunction hook = FindHook(*hooks, name);
  return next != nullptr && hook != nullptr ? hook : next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetInstanceProcAddr(VkInstance handle, const char* name) {
  static const auto* const hooks = new std::vector<Hook>{
      WGTUNE_HOOK(GetInstanceProcAddr), WGTUNE_HOOK(CreateInstance), WGTUNE_HOOK(DestroyInstance),
      WGTUNE_HOOK(CreateDevice), WGTUNE_HOOK(GetDeviceProcAddr)};
  if (const PFN_vkVoidFunction hook = FindHook(*hooks, name)) return hook;
  const auto instance = handle == VK_NULL_HANDLE ? nullptr : Instances().Find(DispatchKey(handle));
  return instance ? instance->next_address(handle, name) : nullptr;
}

}  // namespace
}  // namespace wgtune::layer

extern "C" __attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* interface) {
  if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = wgtune::layer::GetInstanceProcAddr;
  interface->pfnGetDeviceProcAddr = wgtune::layer::GetDeviceProcAddr;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
