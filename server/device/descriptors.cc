#include "server/device/descriptors.h"

namespace wgtune::device {
namespace {

vk::SamplerCreateInfo SamplerInfo(const v1::Sampler& sampler) {
  using Mode = vk::SamplerAddressMode;
  constexpr std::array kModes = {Mode::eClampToEdge, Mode::eClampToBorder, Mode::eRepeat,
                                 Mode::eMirroredRepeat};
  const Mode mode = kModes.at(sampler.addressing());
  const vk::Filter filter = sampler.linear() ? vk::Filter::eLinear : vk::Filter::eNearest;
  return vk::SamplerCreateInfo({}, filter, filter, vk::SamplerMipmapMode::eNearest, mode, mode,
                               mode)
      .setUnnormalizedCoordinates(sampler.unnormalized());
}

void WriteDescriptor(const Gpu& gpu, vk::WriteDescriptorSet write, const Memory* memory,
                     vk::Sampler sampler) {
  vk::DescriptorImageInfo image(sampler, {}, vk::ImageLayout::eGeneral);
  vk::DescriptorBufferInfo buffer;
  vk::BufferView texels;
  if (memory != nullptr) {
    if (memory->spec().has_image()) image.imageView = memory->image_view();
    buffer = memory->Range(write.descriptorType == vk::DescriptorType::eUniformBuffer);
    texels = memory->texel_view();
  }
  // Vulkan reads the one that suits the descriptor's type.
  write.setPImageInfo(&image).setPBufferInfo(&buffer).setPTexelBufferView(&texels);
  gpu.device().updateDescriptorSets(write, nullptr);
}

}  // namespace

std::vector<Usage> UsagesOf(const worker::Workload& workload) {
  std::vector<Usage> usages(workload.memories_size());
  for (const worker::Pointer& pointer : workload.pointers()) {
    usages.at(pointer.target()).buffer |= vk::BufferUsageFlagBits::eShaderDeviceAddress;
  }
  for (const worker::Binding& binding : workload.bindings()) {
    for (const uint32_t memory : binding.memories()) {
      Usage& usage = usages.at(memory);
      switch (binding.kind()) {
        case v1::Resource::UNIFORM_BUFFER:
          usage.buffer |= vk::BufferUsageFlagBits::eUniformBuffer;
          break;
        case v1::Resource::STORAGE_TEXEL_BUFFER:
          usage.buffer |= vk::BufferUsageFlagBits::eStorageTexelBuffer;
          break;
        case v1::Resource::UNIFORM_TEXEL_BUFFER:
          usage.buffer |= vk::BufferUsageFlagBits::eUniformTexelBuffer;
          break;
        case v1::Resource::STORAGE_IMAGE:
          usage.image |= vk::ImageUsageFlagBits::eStorage;
          break;
        case v1::Resource::SAMPLED_IMAGE:
        case v1::Resource::COMBINED_IMAGE_SAMPLER:
          usage.image |= vk::ImageUsageFlagBits::eSampled;
          usage.linear_filter |= binding.sampler().linear();
          break;
        default:
          break;
      }
    }
  }
  return usages;
}

Descriptors::Descriptors(const Gpu& gpu, const Layout& layout, const worker::Workload& workload,
                         const std::deque<Memory>& memories)
    : layout_(layout) {
  std::vector<vk::DescriptorPoolSize> sizes;
  for (const v1::Layout::Set& set : layout.description().sets()) {
    for (const v1::Layout::Binding& binding : set.bindings()) {
      sizes.emplace_back(static_cast<vk::DescriptorType>(binding.type()), binding.count());
    }
  }
  if (sizes.empty()) return;
  pool_ =
      gpu.device().createDescriptorPool({{}, static_cast<uint32_t>(layout.sets().size()), sizes});
  for (vk::raii::DescriptorSet& set :
       gpu.device().allocateDescriptorSets({*pool_, layout.sets()})) {
    // Freed with the pool.
    sets_.push_back(set.release());
  }

  for (const worker::Binding& binding : workload.bindings()) {
    vk::Sampler sampler;
    if (binding.kind() == v1::Resource::SAMPLER ||
        binding.kind() == v1::Resource::COMBINED_IMAGE_SAMPLER) {
      sampler = *samplers_.emplace_back(gpu.device(), SamplerInfo(binding.sampler()));
    }
    const bool has_memory = binding.kind() != v1::Resource::SAMPLER;
    const int count =
        has_memory ? binding.memories_size() : std::max(static_cast<int>(binding.descriptors()), 1);
    for (int i = 0; i < count; ++i) {
      WriteDescriptor(gpu,
                      {sets_.at(binding.set()), binding.binding(), static_cast<uint32_t>(i), 1,
                       DescriptorTypeOf(binding.kind())},
                      has_memory ? &memories.at(binding.memories(i)) : nullptr, sampler);
    }
  }
}

void Descriptors::Bind(Batch& batch) const {
  if (sets_.empty()) return;
  batch.commands().bindDescriptorSets(vk::PipelineBindPoint::eCompute, *layout_, 0, sets_, nullptr);
}

}  // namespace wgtune::device
