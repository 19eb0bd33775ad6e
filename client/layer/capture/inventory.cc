#include "client/layer/capture/inventory.h"

#include <algorithm>

#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

// These return what is in the way, as the end of a sentence about the binding; else null.

const char* DescribeMemory(const View& view, CapturedDescriptor& captured) {
  captured.format = view.format;
  if (const auto buffer = view.buffer.lock()) {
    if (view.offset + view.bytes > buffer->size) return "passes the end of its buffer";
    captured.object = reinterpret_cast<uintptr_t>(buffer.get());
    captured.offset = view.offset;
    captured.bytes = view.bytes;
    return nullptr;
  }
  const auto image = view.image.lock();
  if (!image) {
    return "cannot be copied: it is null, sparse, presented, multisampled, swizzled or "
           "mipmapped, cannot be a transfer source, or has a format that a job cannot name";
  }
  if (view.layout != VK_IMAGE_LAYOUT_GENERAL &&
      view.layout != VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL &&
      view.layout != VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL) {
    return "is an image in a layout that wgtune does not know";
  }
  const uint32_t level = view.layers.mipLevel;
  uint64_t layer_bytes = TheMission()->TexelBytes(view.format);
  captured.extent = {image->extent.width, image->extent.height, image->extent.depth};
  for (uint32_t& length : captured.extent) {
    length = std::max(length >> level, 1U);
    layer_bytes *= length;
  }
  captured.layers = view.layers.layerCount;
  static_assert(sizeof(Image) >= 32, "each mip level needs an address of its own");
  captured.object = reinterpret_cast<uintptr_t>(image.get()) + level;
  captured.offset = view.layers.baseArrayLayer * layer_bytes;
  captured.bytes = view.layers.layerCount * layer_bytes;
  return nullptr;
}

// Names the file of a descriptor's memory, and plans its copy unless another shares it.
void Stage(const View& view, uint64_t number, CapturedDescriptor& captured, Inventory& inventory) {
  // A copy from an image must start on a whole texel.
  constexpr VkDeviceSize kAlignment = 16;
  const auto same = std::ranges::find_if(inventory.copies, [&](const Inventory::Copy& copy) {
    const CapturedDescriptor& other = copy.descriptor;
    return other.object == captured.object && other.offset == captured.offset &&
           other.bytes == captured.bytes;
  });
  captured.file = std::to_string(number) + "." + std::to_string(same - inventory.copies.begin());
  if (same != inventory.copies.end()) return;
  inventory.copies.push_back({view, captured, inventory.staged_bytes});
  inventory.staged_bytes += (captured.bytes + kAlignment - 1) / kAlignment * kAlignment;
}

const char* AddDescriptor(const BoundState::Set& set, const SetLayout::Binding& binding,
                          CapturedDescriptor captured, uint64_t number, Inventory& inventory) {
  const DescriptorSet::Place place = {captured.binding, captured.element};
  const auto written = set.contents->descriptors.find(place);
  Descriptor descriptor =
      written == set.contents->descriptors.end() ? Descriptor() : written->second;
  if (HasSampler(binding.type)) {
    if (!binding.immutable_samplers.empty()) {
      descriptor.sampler = binding.immutable_samplers[captured.element];
    }
    if (!descriptor.sampler) return "has a sampler that a job cannot describe";
    captured.sampler = *descriptor.sampler;
  }
  if (binding.type != VK_DESCRIPTOR_TYPE_SAMPLER) {
    if (const auto moved = set.dynamic_offsets.find(place); moved != set.dynamic_offsets.end()) {
      descriptor.view.offset += moved->second;
    }
    if (const char* obstacle = DescribeMemory(descriptor.view, captured)) return obstacle;
    Stage(descriptor.view, number, captured, inventory);
  }
  inventory.descriptors.push_back(std::move(captured));
  return nullptr;
}

const char* AddBinding(const BoundState& bound, CapturedDescriptor captured, uint64_t number,
                       Inventory& inventory) {
  const auto set = bound.sets.find(captured.set);
  if (set == bound.sets.end() || !set->second.contents) return "is not bound";
  const auto& bindings = set->second.contents->layout->bindings;
  const auto binding = bindings.find(captured.binding);
  if (binding == bindings.end()) return "is not bound";
  if (!binding->second.followed) {
    return "may be partly bound or change later, or is of a type that a job cannot describe";
  }
  for (; captured.element < binding->second.count; ++captured.element) {
    const char* obstacle = AddDescriptor(set->second, binding->second, captured, number, inventory);
    if (obstacle != nullptr) return obstacle;
  }
  return nullptr;
}

}  // namespace

Inventory TakeInventory(const BoundState& bound, const UsedBindings& used, uint64_t number) {
  if (bound.lost) return {.obstacle = "it is bound by the commands of VK_KHR_maintenance6"};
  Inventory inventory = {.push = bound.push};
  for (const auto& [set, binding] : used) {
    if (const char* obstacle = AddBinding(bound, {set, binding}, number, inventory)) {
      return {.obstacle = "binding " + std::to_string(set) + "." + std::to_string(binding) + " " +
                          obstacle};
    }
  }
  return inventory;
}

}  // namespace wgtune::layer
