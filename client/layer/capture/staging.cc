#include "client/layer/capture/staging.h"

#include <algorithm>

#include "client/layer/device.h"

namespace wgtune::layer {
namespace {

constexpr VkPipelineStageFlags kAllStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

std::optional<uint32_t> HostMemoryType(const VkPhysicalDeviceMemoryProperties& memory,
                                       uint32_t allowed) {
  constexpr VkMemoryPropertyFlags kNeeded =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // Uncached memory is many times slower to read.
  for (const uint32_t wanted : {kNeeded | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kNeeded}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Staging> Staging::Make(const Device& device, VkDeviceSize bytes) {
  auto staging = std::make_unique<Staging>(device);
  return staging->Allocate(std::max<VkDeviceSize>(bytes, 1)) ? std::move(staging) : nullptr;
}

bool Staging::Allocate(VkDeviceSize bytes) {
  const Next& next = device_.next;
  VkDevice device = device_.handle;
  const auto create = [&](auto function, const auto& info, auto& member) {
    auto made = member;
    if (function(device, &info, nullptr, &made) != VK_SUCCESS) return false;
    member = made;
    return true;
  };
  const VkEventCreateInfo event = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
  const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = bytes,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (!create(next.CreateEvent, event, filled_) || !create(next.CreateBuffer, buffer, buffer_)) {
    return false;
  }
  VkMemoryRequirements needs;
  next.GetBufferMemoryRequirements(device, buffer_, &needs);
  const std::optional<uint32_t> type = HostMemoryType(device_.memory, needs.memoryTypeBits);
  if (!type) return false;
  const VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = *type};
  return create(next.AllocateMemory, memory, memory_) &&
         next.BindBufferMemory(device, buffer_, memory_, 0) == VK_SUCCESS &&
         next.MapMemory(device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped_) == VK_SUCCESS;
}

Staging::~Staging() {
  device_.next.DestroyEvent(device_.handle, filled_, nullptr);
  device_.next.DestroyBuffer(device_.handle, buffer_, nullptr);
  device_.next.FreeMemory(device_.handle, memory_, nullptr);
}

void Staging::Record(VkCommandBuffer commands, const Inventory& inventory) const {
  const Next& next = device_.next;
  const VkMemoryBarrier before = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_MEMORY_WRITE_BIT, kAnyAccess};
  next.CmdPipelineBarrier(commands, kAllStages, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &before, 0,
                          nullptr, 0, nullptr);
  for (const Inventory::Copy& copy : inventory.copies) {
    if (const auto source = copy.view.buffer.lock()) {
      const VkBufferCopy region = {copy.view.offset, copy.staged_at, copy.descriptor.bytes};
      next.CmdCopyBuffer(commands, source->handle, buffer_, 1, &region);
    } else {
      RecordImageCopy(commands, copy);
    }
  }
  const VkMemoryBarrier after = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                 VK_ACCESS_TRANSFER_WRITE_BIT,
                                 kAnyAccess | VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          kAllStages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &after, 0, nullptr, 0,
                          nullptr);
  next.CmdSetEvent(commands, filled_, kAllStages);
}

void Staging::RecordImageCopy(VkCommandBuffer commands, const Inventory::Copy& copy) const {
  const auto image = copy.view.image.lock();
  if (!image) return;
  const VkImageSubresourceLayers& layers = copy.view.layers;
  const auto change_layout = [&](VkImageLayout from, VkImageLayout to) {
    if (from == to) return;
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = kAnyAccess,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->handle,
        .subresourceRange = {layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer,
                             layers.layerCount}};
    device_.next.CmdPipelineBarrier(commands, kAllStages, kAllStages, 0, 0, nullptr, 0, nullptr, 1,
                                    &barrier);
  };
  const VkImageLayout own = copy.view.layout;
  const VkImageLayout readable =
      own == VK_IMAGE_LAYOUT_GENERAL ? own : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  const auto& [width, height, depth] = copy.descriptor.extent;
  const VkBufferImageCopy region = {.bufferOffset = copy.staged_at,
                                    .imageSubresource = layers,
                                    .imageExtent = {width, height, depth}};
  change_layout(own, readable);
  device_.next.CmdCopyImageToBuffer(commands, image->handle, readable, buffer_, 1, &region);
  change_layout(readable, own);
}

bool Staging::Filled() const {
  return device_.next.GetEventStatus(device_.handle, filled_) == VK_EVENT_SET;
}

}  // namespace wgtune::layer
