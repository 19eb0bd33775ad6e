#include "tests/e2e/library/vulkan_host.h"

#include <cstring>
#include <deque>
#include <stdexcept>
#include <vulkan/vulkan_raii.hpp>

namespace wgtune::e2e {
namespace {

VkBool32 Complain(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                  VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                  const VkDebugUtilsMessengerCallbackDataEXT* data, void* options) {
  static_cast<HostOptions*>(options)->complain(data->pMessage);
  return VK_FALSE;
}

vk::raii::Instance MakeInstance(const vk::raii::Context& loader, const HostOptions& options) {
  const vk::ApplicationInfo application("wgtune host", 1, nullptr, 0, VK_API_VERSION_1_3);
  std::vector<const char*> layers, extensions;
  if (options.complain != nullptr) {
    layers = {"VK_LAYER_KHRONOS_validation"};
    extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
  }
  return {loader, vk::InstanceCreateInfo({}, &application, layers, extensions)};
}

vk::raii::DebugUtilsMessengerEXT MakeMessenger(const vk::raii::Instance& instance,
                                               HostOptions& options) {
  if (options.complain == nullptr) return nullptr;
  // The C type, since Vulkan-Hpp has changed that of its callback.
  const VkDebugUtilsMessengerCreateInfoEXT info = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = Complain,
      .pUserData = &options};
  return {instance, info};
}

vk::raii::PhysicalDevice Choose(const vk::raii::Instance& instance, const std::string& name) {
  for (vk::raii::PhysicalDevice& each : instance.enumeratePhysicalDevices()) {
    if (name.empty() || name == each.getProperties().deviceName.data()) return std::move(each);
  }
  throw std::runtime_error("there is no Vulkan device " + name);
}

// Queue family 0 can compute on every driver that these programs run on.
vk::raii::Device MakeDevice(const vk::raii::PhysicalDevice& physical, uint32_t features) {
  vk::PhysicalDeviceVulkan13Features newer;
  newer.setPipelineCreationCacheControl((features & WGTUNE_FEATURE_CACHE_CONTROL) != 0);
  newer.setSubgroupSizeControl((features & WGTUNE_FEATURE_SUBGROUP_SIZE_CONTROL) != 0);
  vk::PhysicalDeviceFeatures core;
  core.setRobustBufferAccess((features & WGTUNE_FEATURE_ROBUST_BUFFER_ACCESS) != 0);
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue({}, 0, 1, &priority);
  const char* const extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  return {physical, vk::DeviceCreateInfo({}, queue, {}, extension, &core, &newer)};
}

struct MappedBuffer {
  MappedBuffer(const vk::raii::PhysicalDevice& physical, const vk::raii::Device& device,
               const std::vector<uint32_t>& content)
      : buffer(device,
               {{}, content.size() * sizeof(uint32_t), vk::BufferUsageFlagBits::eStorageBuffer}) {
    const vk::MemoryRequirements needs = buffer.getMemoryRequirements();
    const auto types = physical.getMemoryProperties().memoryTypes;
    uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           !(types.at(type).propertyFlags & vk::MemoryPropertyFlagBits::eHostCoherent)) {
      ++type;
    }
    memory = device.allocateMemory({needs.size, type});
    buffer.bindMemory(*memory, 0);
    words = static_cast<uint32_t*>(memory.mapMemory(0, VK_WHOLE_SIZE));
    std::ranges::copy(content, words);
  }

  vk::raii::DeviceMemory memory = nullptr;
  vk::raii::Buffer buffer;
  uint32_t* words;
};

}  // namespace

PipelineInfo::PipelineInfo(std::string spirv, const HostLayout& layout,
                           std::vector<uint32_t> constants)
    : spirv_(std::move(spirv)), values_(std::move(constants)) {
  for (uint32_t id = 0; id < values_.size(); ++id) entries_.push_back({id, 4 * id, 4});
  specialization_ = {static_cast<uint32_t>(entries_.size()), entries_.data(), 4 * values_.size(),
                     values_.data()};
  pipeline = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
              .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                        .pName = "main",
                        .pSpecializationInfo = values_.empty() ? nullptr : &specialization_},
              .layout = layout.handle};
  kernel = {.spirv = reinterpret_cast<const uint32_t*>(spirv_.data()),
            .spirv_bytes = spirv_.size(),
            .pipeline = &pipeline,
            .layout = &layout.info,
            .set_layouts = &layout.set_info};
}

struct VulkanHost::Objects {
  HostOptions options;
  vk::raii::Context loader;
  vk::raii::Instance instance = MakeInstance(loader, options);
  vk::raii::DebugUtilsMessengerEXT messenger = MakeMessenger(instance, options);
  vk::raii::PhysicalDevice physical = Choose(instance, options.device_name);
  vk::raii::Device device = MakeDevice(physical, options.features);
  std::deque<HostLayout> layouts;
  std::vector<vk::raii::DescriptorSetLayout> set_layouts;
  std::vector<vk::raii::PipelineLayout> pipeline_layouts;
  std::vector<vk::raii::Pipeline> pipelines;
};

VulkanHost::VulkanHost(const HostOptions& options) : objects_(new Objects{options}) {}

VulkanHost::~VulkanHost() = default;

WgtuneContextInfo VulkanHost::ContextInfo() const {
  return {*objects_->instance, *objects_->physical, *objects_->device, objects_->options.features};
}

const HostLayout& VulkanHost::AddLayout(const LayoutOptions& options) {
  HostLayout& layout = objects_->layouts.emplace_back(HostLayout{options});
  for (uint32_t binding = 0; binding < options.buffers; ++binding) {
    layout.bindings.push_back({binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, options.stages});
  }
  layout.set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                     .bindingCount = options.buffers,
                     .pBindings = layout.bindings.data()};
  if (options.push_descriptors) {
    layout.set_info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
  }
  layout.set_layout = *objects_->set_layouts.emplace_back(
      objects_->device, vk::DescriptorSetLayoutCreateInfo(layout.set_info));
  layout.info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                 .setLayoutCount = 1,
                 .pSetLayouts = &layout.set_layout,
                 .pushConstantRangeCount = static_cast<uint32_t>(options.push_ranges.size()),
                 .pPushConstantRanges = layout.options.push_ranges.data()};
  layout.handle = *objects_->pipeline_layouts.emplace_back(
      objects_->device, vk::PipelineLayoutCreateInfo(layout.info));
  return layout;
}

void VulkanHost::Compile(const PipelineInfo& info) {
  const vk::raii::ShaderModule module(objects_->device,
                                      {{}, info.kernel.spirv_bytes, info.kernel.spirv});
  vk::ComputePipelineCreateInfo pipeline(info.pipeline);
  pipeline.stage.module = *module;
  objects_->pipelines.emplace_back(objects_->device, nullptr, pipeline);
}

std::vector<uint32_t> VulkanHost::Run(const HostLayout& layout, const WgtuneLaunch* launch,
                                      const std::vector<uint32_t>& input,
                                      const std::vector<uint32_t>& push) {
  const vk::raii::Device& device = objects_->device;
  const MappedBuffer source(objects_->physical, device, input);
  const MappedBuffer target(objects_->physical, device, std::vector<uint32_t>(input.size()));
  const std::array buffers = {vk::DescriptorBufferInfo(*source.buffer, 0, VK_WHOLE_SIZE),
                              vk::DescriptorBufferInfo(*target.buffer, 0, VK_WHOLE_SIZE)};
  std::array<vk::WriteDescriptorSet, 2> writes;
  for (uint32_t i = 0; i < writes.size(); ++i) {
    writes[i] = {{}, i, 0, 1, vk::DescriptorType::eStorageBuffer, nullptr, &buffers[i]};
  }

  const vk::DescriptorPoolSize pool_size(vk::DescriptorType::eStorageBuffer,
                                         layout.options.buffers);
  const vk::raii::DescriptorPool pool(device, vk::DescriptorPoolCreateInfo({}, 1, pool_size));
  const vk::raii::CommandPool command_pool(device, vk::CommandPoolCreateInfo());
  const vk::raii::CommandBuffers allocated(device,
                                           {*command_pool, vk::CommandBufferLevel::ePrimary, 1});
  const vk::raii::CommandBuffer& commands = allocated.front();
  commands.begin({});
  if (layout.options.push_descriptors) {
    commands.pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, layout.handle, 0, writes);
  } else {
    const vk::DescriptorSetLayout set_layout = layout.set_layout;
    const vk::DescriptorSet set =
        device.allocateDescriptorSets({*pool, set_layout}).front().release();
    for (vk::WriteDescriptorSet& write : writes) write.dstSet = set;
    device.updateDescriptorSets(writes, {});
    commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, layout.handle, 0, set, {});
  }
  if (!push.empty()) {
    commands.pushConstants<uint32_t>(layout.handle, vk::ShaderStageFlagBits::eCompute, 0, push);
  }
  WgtuneRecordLaunch(launch, *commands);
  commands.pipelineBarrier(
      vk::PipelineStageFlagBits::eComputeShader, vk::PipelineStageFlagBits::eHost, {},
      vk::MemoryBarrier(vk::AccessFlagBits::eShaderWrite, vk::AccessFlagBits::eHostRead), {}, {});
  commands.end();
  const vk::raii::Queue queue = device.getQueue(0, 0);
  queue.submit(vk::SubmitInfo({}, {}, *commands));
  queue.waitIdle();
  return {target.words, target.words + input.size()};
}

}  // namespace wgtune::e2e
