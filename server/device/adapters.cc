#include "server/device/adapters.h"

#include <algorithm>
#include <map>

#include "kernel/pipeline/pipeline.h"
#include "server/device/vulkan_status.h"

namespace wgtune::device {
namespace {

int PreferenceFor(const vk::raii::PhysicalDevice& adapter) {
  switch (adapter.getProperties().deviceType) {
    case vk::PhysicalDeviceType::eDiscreteGpu:
      return 3;
    case vk::PhysicalDeviceType::eIntegratedGpu:
      return 2;
    case vk::PhysicalDeviceType::eCpu:
      return 0;
    default:
      return 1;
  }
}

void AddSubgroupControl(const vk::raii::PhysicalDevice& adapter, v1::Limits& limits) {
  using Features = vk::PhysicalDeviceVulkan13Features;
  using Properties = vk::PhysicalDeviceVulkan13Properties;
  const auto features =
      adapter.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().get<Features>();
  const auto properties =
      adapter.getProperties2<vk::PhysicalDeviceProperties2, Properties>().get<Properties>();
  limits.set_full_subgroups(features.computeFullSubgroups);
  limits.set_max_subgroups(properties.maxComputeWorkgroupSubgroups);
  if (features.subgroupSizeControl &&
      (properties.requiredSubgroupSizeStages & vk::ShaderStageFlagBits::eCompute)) {
    for (uint32_t size = std::max(properties.minSubgroupSize, 1U);
         size <= properties.maxSubgroupSize; size *= 2) {
      limits.add_subgroup_sizes(size);
    }
  }
}

v1::Device DescribeAdapter(const vk::raii::PhysicalDevice& adapter) {
  const auto chain =
      adapter.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceVulkan11Properties,
                             vk::PhysicalDeviceVulkan12Properties>();
  const vk::PhysicalDeviceProperties& core = chain.get<vk::PhysicalDeviceProperties2>().properties;
  const auto& driver = chain.get<vk::PhysicalDeviceVulkan12Properties>();

  v1::Device device;
  device.set_name(core.deviceName.data());
  device.set_type(static_cast<v1::Device::Type>(core.deviceType));
  device.set_driver(fmt::format("{} {}", driver.driverName.data(), driver.driverInfo.data()));
  device.set_api_version(fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(core.apiVersion),
                                     VK_API_VERSION_MINOR(core.apiVersion),
                                     VK_API_VERSION_PATCH(core.apiVersion)));
  *device.mutable_key() = DeviceKeyOf(core);
  const vk::PhysicalDeviceMemoryProperties memory = adapter.getMemoryProperties();
  for (uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    if (memory.memoryHeaps[i].flags & vk::MemoryHeapFlagBits::eDeviceLocal) {
      device.set_memory_bytes(std::max(device.memory_bytes(), memory.memoryHeaps[i].size));
    }
  }

  v1::Limits& limits = *device.mutable_limits();
  for (int axis = 0; axis < 3; ++axis) {
    limits.add_max_local(core.limits.maxComputeWorkGroupSize[axis]);
    limits.add_max_groups(core.limits.maxComputeWorkGroupCount[axis]);
  }
  limits.set_max_invocations(core.limits.maxComputeWorkGroupInvocations);
  limits.set_max_shared_bytes(core.limits.maxComputeSharedMemorySize);
  limits.set_max_push_bytes(core.limits.maxPushConstantsSize);
  limits.set_max_storage_buffer_bytes(core.limits.maxStorageBufferRange);
  limits.set_max_uniform_buffer_bytes(core.limits.maxUniformBufferRange);
  limits.set_subgroup_size(chain.get<vk::PhysicalDeviceVulkan11Properties>().subgroupSize);
  if (core.apiVersion >= VK_API_VERSION_1_3) AddSubgroupControl(adapter, limits);
  return device;
}

}  // namespace

absl::StatusOr<Adapters> Adapters::Find(uint32_t place) {
  absl::StatusOr<Adapters> found = Catching([&]() -> absl::StatusOr<Adapters> {
    Adapters adapters;
    const vk::ApplicationInfo application("wgtune", 0, nullptr, 0, VK_API_VERSION_1_3);
    adapters.instance_ = vk::raii::Instance(adapters.context_, {{}, &application});
    // Equals keep the loader's order.
    std::multimap<int, vk::raii::PhysicalDevice, std::greater<>> usable;
    for (vk::raii::PhysicalDevice& adapter : adapters.instance_.enumeratePhysicalDevices()) {
      if (adapter.getProperties().apiVersion < VK_API_VERSION_1_2) continue;
      const int preference = PreferenceFor(adapter);
      usable.emplace(preference, std::move(adapter));
    }
    if (usable.empty()) return absl::NotFoundError("no driver offers Vulkan 1.2 or later");
    if (place >= usable.size()) {
      return Error(absl::StatusCode::kNotFound, "device {} is gone", place);
    }
    for (const auto& [preference, adapter] : usable) {
      adapters.descriptions_.push_back(DescribeAdapter(adapter));
    }
    adapters.descriptions_[place].set_selected(true);
    adapters.selected_ = std::move(std::next(usable.begin(), place)->second);
    return adapters;
  });
  if (found.ok()) return found;
  return Error(absl::StatusCode::kFailedPrecondition,
               "no Vulkan device: {}; install your GPU's Vulkan driver, or mesa-vulkan-drivers to "
               "run on the CPU",
               MessageOf(found.status()));
}

}  // namespace wgtune::device
