#pragma once

#include <string_view>

#include "client/layer/capture/inventory.h"

namespace wgtune::layer {

struct Device;

// Host memory that a command buffer copies an inventory into. It must outlive those commands.
class Staging {
 public:
  // Null if the device has no room.
  static std::unique_ptr<Staging> Make(const Device& device, VkDeviceSize bytes);

  explicit Staging(const Device& device) : device_(device) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // The copies see all earlier work, and leave every image in its layout.
  void Record(VkCommandBuffer commands, const Inventory& inventory) const;
  // Whether the copies have run. This never waits: their submit may be waiting for the program.
  bool Filled() const;
  std::string_view Contents(const Inventory::Copy& copy) const {
    return {static_cast<const char*>(mapped_) + copy.staged_at, copy.descriptor.bytes};
  }

 private:
  bool Allocate(VkDeviceSize bytes);
  void RecordImageCopy(VkCommandBuffer commands, const Inventory::Copy& copy) const;

  const Device& device_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  VkEvent filled_ = VK_NULL_HANDLE;
  void* mapped_ = nullptr;
};

}  // namespace wgtune::layer
