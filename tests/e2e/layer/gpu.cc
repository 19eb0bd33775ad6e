#include "tests/e2e/layer/gpu.h"

namespace wgtune::guest {

Gpu::Gpu() {
  const vk::ApplicationInfo application("guest", 1, nullptr, 0, VK_API_VERSION_1_1);
  instance = context.createInstance({{}, &application});
  physical = std::move(instance.enumeratePhysicalDevices().at(0));
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue({}, 0, 1, &priority);
  const char* const extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  device = physical.createDevice({{}, queue, {}, extension});
  pool = device.createCommandPool({{}, 0});
}

vk::raii::DeviceMemory Gpu::Allocate(const vk::MemoryRequirements& needs, bool host_visible) const {
  using Property = vk::MemoryPropertyFlagBits;
  const vk::MemoryPropertyFlags wanted =
      host_visible ? Property::eHostVisible | Property::eHostCoherent : Property::eDeviceLocal;
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) &&
        (memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
      return device.allocateMemory({needs.size, type});
    }
  }
  throw std::runtime_error("the device has no suitable memory");
}

Buffer Gpu::MakeBuffer(size_t words, vk::BufferUsageFlags usage, bool host_visible) const {
  Buffer made;
  made.buffer = device.createBuffer({{}, 4 * words, usage});
  made.memory = Allocate(made.buffer.getMemoryRequirements(), host_visible);
  made.buffer.bindMemory(*made.memory, 0);
  if (host_visible) {
    made.words = {static_cast<uint32_t*>(made.memory.mapMemory(0, VK_WHOLE_SIZE)), words};
  }
  return made;
}

Kernel Gpu::MakeKernel(std::span<const uint32_t> code, const KernelOptions& options) const {
  constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;
  std::vector<vk::DescriptorSetLayoutBinding> bindings;
  std::vector<vk::DescriptorPoolSize> sizes;
  for (const vk::DescriptorType type : options.types) {
    bindings.emplace_back(bindings.size(), type, 1, kCompute);
    sizes.emplace_back(type, 1);
  }
  Kernel kernel;
  kernel.set_layout = device.createDescriptorSetLayout({options.set_flags, bindings});
  const vk::PushConstantRange push(kCompute, 0, 16);
  kernel.layout = device.createPipelineLayout({{}, *kernel.set_layout, push});
  const auto module = device.createShaderModule({{}, code.size_bytes(), code.data()});
  const vk::SpecializationMapEntry entry(5, 0, 4);
  const vk::SpecializationInfo constants(1, &entry, 4, &options.constant);
  kernel.pipeline = device.createComputePipeline(
      nullptr, {options.flags, {{}, kCompute, *module, "main", &constants}, *kernel.layout});
  if (!options.set_flags) {
    kernel.pool = device.createDescriptorPool({{}, 1, sizes});
    kernel.set = (*device).allocateDescriptorSets({*kernel.pool, *kernel.set_layout})[0];
  }
  return kernel;
}

vk::raii::CommandBuffer Gpu::Begin(vk::CommandBufferLevel level) const {
  vk::raii::CommandBuffer commands = std::move(device.allocateCommandBuffers({*pool, level, 1})[0]);
  const vk::CommandBufferInheritanceInfo inheritance;
  commands.begin({{}, &inheritance});
  return commands;
}

void Gpu::Run(const vk::raii::CommandBuffer& commands) const {
  const vk::raii::Fence fence = device.createFence({});
  device.getQueue(0, 0).submit(vk::SubmitInfo({}, {}, *commands), *fence);
  if (device.waitForFences(*fence, true, UINT64_MAX) != vk::Result::eSuccess) {
    throw std::runtime_error("the device did not finish");
  }
}

void Barrier(const vk::raii::CommandBuffer& commands) {
  using Access = vk::AccessFlagBits;
  using Stage = vk::PipelineStageFlagBits;
  const vk::MemoryBarrier barrier(Access::eMemoryWrite,
                                  Access::eMemoryRead | Access::eMemoryWrite | Access::eHostRead);
  commands.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands | Stage::eHost, {}, barrier, {},
                           {});
}

size_t Checksum(std::span<const uint32_t> words) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

}  // namespace wgtune::guest
