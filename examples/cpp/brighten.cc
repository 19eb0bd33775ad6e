// Doubles an image's pixels with the pipeline that wgtune has pinned, or with the baseline if there
// is no pin or no daemon. The lines marked "wgtune" are all that the library adds.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <vulkan/vulkan_raii.hpp>
#include <wgtune/wgtune.hpp>

namespace {

constexpr uint32_t kWidth = 640;
constexpr uint32_t kHeight = 360;
constexpr uint32_t kPixels = kWidth * kHeight;

std::vector<uint32_t> ReadSpirv(const char* path) {
  std::vector<uint32_t> words(std::filesystem::file_size(path) / 4);
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(words.data()), words.size() * 4);
  return words;
}

uint32_t ComputeFamily(const vk::raii::PhysicalDevice& gpu) {
  const auto families = gpu.getQueueFamilyProperties();
  uint32_t family = 0;
  while (!(families.at(family).queueFlags & vk::QueueFlagBits::eCompute)) ++family;
  return family;
}

vk::raii::DeviceMemory AllocateMappable(const vk::raii::PhysicalDevice& gpu,
                                        const vk::raii::Device& device,
                                        const vk::MemoryRequirements& needs) {
  const vk::PhysicalDeviceMemoryProperties memory = gpu.getMemoryProperties();
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    const auto coherent =
        memory.memoryTypes[i].propertyFlags & vk::MemoryPropertyFlagBits::eHostCoherent;
    if (coherent && (needs.memoryTypeBits & 1U << i) != 0) return {device, {needs.size, i}};
  }
  throw std::runtime_error("the device has no mappable memory");
}

bool Brighten(const std::vector<uint32_t>& spirv) {
  // wgtune: connects in the background while Vulkan starts.
  const wgtune::Connection connection;

  const vk::raii::Context loader;
  const vk::ApplicationInfo application("brighten", 0, "", 0, VK_API_VERSION_1_3);
  const vk::raii::Instance instance(loader, vk::InstanceCreateInfo({}, &application));
  const vk::raii::PhysicalDevice gpu = std::move(instance.enumeratePhysicalDevices().at(0));
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue_info({}, ComputeFamily(gpu), 1, &priority);
  const char* const push_descriptors = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  const vk::raii::Device device(gpu, vk::DeviceCreateInfo({}, queue_info, {}, push_descriptors));

  const auto compute = vk::ShaderStageFlagBits::eCompute;
  const vk::DescriptorSetLayoutBinding binding(0, vk::DescriptorType::eStorageBuffer, 1, compute);
  const vk::DescriptorSetLayoutCreateInfo set_info(
      vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR, binding);
  const vk::raii::DescriptorSetLayout set_layout(device, set_info);
  const vk::PushConstantRange push_range(compute, 0, 8);
  const vk::PipelineLayoutCreateInfo layout_info({}, *set_layout, push_range);
  const vk::raii::PipelineLayout layout(device, layout_info);
  const vk::ComputePipelineCreateInfo pipeline_info({}, {{}, compute, nullptr, "main"}, *layout);

  // wgtune: these take the place of vkCreateShaderModule and vkCreateComputePipelines.
  const wgtune::Context context({.instance = *instance,
                                 .physical_device = *gpu,
                                 .device = *device,
                                 .features = WGTUNE_FEATURE_CREATION_FEEDBACK,
                                 .connection = connection.get()});
  const wgtune::Kernel kernel(
      context, {.spirv = spirv.data(),
                .spirv_bytes = spirv.size() * 4,
                .pipeline = &static_cast<const VkComputePipelineCreateInfo&>(pipeline_info),
                .layout = &static_cast<const VkPipelineLayoutCreateInfo&>(layout_info),
                .set_layouts = &static_cast<const VkDescriptorSetLayoutCreateInfo&>(set_info),
                .flags = WGTUNE_KERNEL_GUARDED});
  const wgtune::Launch launch = kernel.Acquire({kWidth, kHeight});

  const uint32_t* local = launch->dispatches[0].local;
  std::cout << std::array{"baseline", "pin", "nearest"}[launch->source] << ' ' << local[0] << 'x'
            << local[1] << ' ' << launch->source_reason << '\n'
            << (launch->blob == WGTUNE_BLOB_HIT ? "nothing compiled" : launch->blob_reason) << '\n';

  const vk::raii::Buffer image(
      device, {{}, kPixels * sizeof(float), vk::BufferUsageFlagBits::eStorageBuffer});
  const vk::raii::DeviceMemory memory =
      AllocateMappable(gpu, device, image.getMemoryRequirements());
  image.bindMemory(*memory, 0);
  const std::span pixels(static_cast<float*>(memory.mapMemory(0, VK_WHOLE_SIZE)), kPixels);
  std::ranges::fill(pixels, 0.25F);

  const vk::raii::CommandPool pool(device, {{}, queue_info.queueFamilyIndex});
  const vk::raii::CommandBuffer commands =
      std::move(device.allocateCommandBuffers({*pool, {}, 1}).front());
  commands.begin({});
  const vk::DescriptorBufferInfo whole(*image, 0, VK_WHOLE_SIZE);
  commands.pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, *layout, 0,
                                {{{}, 0, 0, binding.descriptorType, {}, whole}});
  commands.pushConstants<uint32_t>(*layout, compute, 0, {kWidth, kHeight});
  // wgtune: binds and dispatches. `launch` must live until the commands have run.
  launch.Record(*commands);
  const vk::MemoryBarrier to_host(vk::AccessFlagBits::eShaderWrite, vk::AccessFlagBits::eHostRead);
  commands.pipelineBarrier(vk::PipelineStageFlagBits::eComputeShader,
                           vk::PipelineStageFlagBits::eHost, {}, to_host, {}, {});
  commands.end();
  device.getQueue(queue_info.queueFamilyIndex, 0).submit(vk::SubmitInfo({}, {}, *commands));
  device.waitIdle();

  const size_t right = std::ranges::count(pixels, 0.5F);
  std::cout << right << " of " << kPixels << " pixels are right\n";
  return right == kPixels;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: brighten brighten.spv");
    return Brighten(ReadSpirv(argv[1])) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
