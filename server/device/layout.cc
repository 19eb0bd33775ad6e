#include "server/device/layout.h"

#include <set>

#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

using Descriptor = vk::DescriptorType;

// Far past any device's maxBoundDescriptorSets, which CheckLayout then names.
constexpr uint32_t kMostSets = 256;

// Whether a binding of type `offered` can serve a resource of type `needed`.
bool Serves(Descriptor offered, Descriptor needed) {
  switch (offered) {
    case Descriptor::eStorageBufferDynamic:
      return needed == Descriptor::eStorageBuffer;
    case Descriptor::eUniformBufferDynamic:
      return needed == Descriptor::eUniformBuffer;
    case Descriptor::eCombinedImageSampler:
      return needed == offered || needed == Descriptor::eSampledImage ||
             needed == Descriptor::eSampler;
    default:
      return needed == offered;
  }
}

// The create-info of a set layout, with the arrays that it points to.
class SetInfo {
 public:
  explicit SetInfo(const v1::Layout::Set& set) {
    for (const v1::Layout::Binding& binding : set.bindings()) {
      bindings_.emplace_back(binding.binding(), static_cast<Descriptor>(binding.type()),
                             binding.count(), vk::ShaderStageFlags(binding.stages()));
      flags_.emplace_back(binding.flags());
    }
    flags_info_.setBindingFlags(flags_);
    info_.setFlags(vk::DescriptorSetLayoutCreateFlags(set.flags())).setBindings(bindings_);
    if (std::ranges::any_of(flags_, [](auto flags) { return static_cast<bool>(flags); })) {
      info_.setPNext(&flags_info_);
    }
  }
  SetInfo(const SetInfo&) = delete;
  SetInfo& operator=(const SetInfo&) = delete;

  const vk::DescriptorSetLayoutCreateInfo& operator*() const { return info_; }

 private:
  std::vector<vk::DescriptorSetLayoutBinding> bindings_;
  std::vector<vk::DescriptorBindingFlags> flags_;
  vk::DescriptorSetLayoutBindingFlagsCreateInfo flags_info_;
  vk::DescriptorSetLayoutCreateInfo info_;
};

absl::Status CheckSet(const Gpu& gpu, const v1::Layout::Set& set) {
  constexpr uint32_t kMostBindings = 1 << 20;
  uint32_t known_flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
  if (gpu.features().HasExtension(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
    known_flags |= VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
  }
  if (set.flags() & ~known_flags) return BadInput("flags {:#x} are not supported", set.flags());
  std::set<uint32_t> seen;
  for (const v1::Layout::Binding& binding : set.bindings()) {
    if (!seen.insert(binding.binding()).second) {
      return BadInput("binding {} stands twice", binding.binding());
    }
    if (binding.binding() > kMostBindings || binding.count() > kMostBindings ||
        binding.type() > VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC || binding.flags() > 0xF) {
      return BadInput("binding {} has a number, type, count or flag that is not supported",
                      binding.binding());
    }
  }
  if (!gpu.device().getDescriptorSetLayoutSupport(*SetInfo(set)).supported) {
    return BadInput("it is past the device's limits");
  }
  return absl::OkStatus();
}

absl::Status CheckPushRanges(const Gpu& gpu, const v1::Layout& layout, const v1::Kernel& kernel) {
  uint32_t first_used = kernel.push_bytes();
  for (const v1::Field& field : kernel.push()) first_used = std::min(first_used, field.offset());
  bool covered = kernel.push_bytes() == 0;
  uint32_t stages = 0;
  for (const v1::Layout::PushRange& range : layout.push_ranges()) {
    const uint64_t end = uint64_t{range.offset()} + range.size();
    if (range.size() == 0 || (range.offset() | range.size()) % 4 != 0 || range.stages() == 0 ||
        (stages & range.stages()) || end > gpu.limits().maxPushConstantsSize) {
      return BadInput("push constants from byte {} to {} are not legal; the device has {} bytes",
                      range.offset(), end, gpu.limits().maxPushConstantsSize);
    }
    stages |= range.stages();
    covered |= (range.stages() & VK_SHADER_STAGE_COMPUTE_BIT) && range.offset() <= first_used &&
               end >= kernel.push_bytes();
  }
  if (covered) return absl::OkStatus();
  return BadInput("the layout lacks the kernel's {} bytes of push constants", kernel.push_bytes());
}

}  // namespace

vk::DescriptorType DescriptorTypeOf(v1::Resource::Kind kind) {
  switch (kind) {
    case v1::Resource::UNIFORM_BUFFER:
      return Descriptor::eUniformBuffer;
    case v1::Resource::STORAGE_IMAGE:
      return Descriptor::eStorageImage;
    case v1::Resource::SAMPLED_IMAGE:
      return Descriptor::eSampledImage;
    case v1::Resource::COMBINED_IMAGE_SAMPLER:
      return Descriptor::eCombinedImageSampler;
    case v1::Resource::SAMPLER:
      return Descriptor::eSampler;
    case v1::Resource::STORAGE_TEXEL_BUFFER:
      return Descriptor::eStorageTexelBuffer;
    case v1::Resource::UNIFORM_TEXEL_BUFFER:
      return Descriptor::eUniformTexelBuffer;
    default:
      return Descriptor::eStorageBuffer;
  }
}

v1::Layout ReflectedLayout(const v1::Kernel& kernel,
                           const google::protobuf::RepeatedPtrField<worker::Binding>& bindings) {
  v1::Layout layout;
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() == v1::Resource::ADDRESSED_BUFFER) continue;
    const int set = static_cast<int>(std::min(resource.set(), kMostSets));
    while (layout.sets_size() <= set) layout.add_sets();
    v1::Layout::Binding& binding = *layout.mutable_sets(set)->add_bindings();
    binding.set_binding(resource.binding());
    binding.set_type(static_cast<uint32_t>(DescriptorTypeOf(resource.kind())));
    binding.set_count(std::max(resource.descriptors(), 1U));
    binding.set_stages(VK_SHADER_STAGE_COMPUTE_BIT);
    for (const worker::Binding& bound : bindings) {
      if (bound.set() == resource.set() && bound.binding() == resource.binding()) {
        binding.set_count(std::max(bound.descriptors(), binding.count()));
      }
    }
  }
  if (kernel.push_bytes() != 0) {
    v1::Layout::PushRange& range = *layout.add_push_ranges();
    range.set_stages(VK_SHADER_STAGE_COMPUTE_BIT);
    range.set_size(kernel.push_bytes());
  }
  return layout;
}

absl::Status CheckLayout(const Gpu& gpu, const v1::Layout& layout, const v1::Kernel& kernel) {
  const auto sets = static_cast<uint32_t>(layout.sets_size());
  if (sets > gpu.limits().maxBoundDescriptorSets) {
    return BadInput("the layout has more than the device's {} descriptor sets",
                    gpu.limits().maxBoundDescriptorSets);
  }
  for (int set = 0; set < layout.sets_size(); ++set) {
    RETURN_IF_ERROR(Within(fmt::format("descriptor set {}", set), CheckSet(gpu, layout.sets(set))));
  }
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() == v1::Resource::ADDRESSED_BUFFER || resource.access() == v1::UNUSED)
      continue;
    const Descriptor needed = DescriptorTypeOf(resource.kind());
    const auto fits = [&](const v1::Layout::Binding& binding) {
      return binding.binding() == resource.binding() &&
             Serves(static_cast<Descriptor>(binding.type()), needed) &&
             binding.count() >= std::max(resource.descriptors(), 1U) &&
             (binding.stages() & VK_SHADER_STAGE_COMPUTE_BIT);
    };
    if (resource.set() >= sets ||
        std::ranges::none_of(layout.sets(static_cast<int>(resource.set())).bindings(), fits)) {
      return BadInput("the layout lacks binding {}.{} as a {} of the compute stage", resource.set(),
                      resource.binding(), vk::to_string(needed));
    }
  }
  return CheckPushRanges(gpu, layout, kernel);
}

Layout::Layout(const Gpu& gpu, v1::Layout description) : description_(std::move(description)) {
  for (const v1::Layout::Set& set : description_.sets()) {
    set_handles_.push_back(*sets_.emplace_back(gpu.device(), *SetInfo(set)));
  }
  std::vector<vk::PushConstantRange> ranges;
  for (const v1::Layout::PushRange& range : description_.push_ranges()) {
    ranges.emplace_back(vk::ShaderStageFlags(range.stages()), range.offset(), range.size());
  }
  layout_ = gpu.device().createPipelineLayout({{}, set_handles_, ranges});
}

}  // namespace wgtune::device
