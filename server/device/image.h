#pragma once

#include <absl/status/status.h>

#include "server/device/queue.h"
#include "wgtune/worker/workload.pb.h"

namespace wgtune::device {

// An image in the general layout, whose texels travel through a tightly packed buffer.
class Image {
 public:
  // FailedPrecondition if the device cannot make such an image.
  static absl::Status CheckSupported(const Gpu& gpu, const worker::Memory& memory,
                                     vk::ImageUsageFlags usage);

  Image(const Gpu& gpu, const worker::Memory& memory, vk::ImageUsageFlags usage);

  vk::ImageView view() const { return *view_; }

  // Replaces every texel.
  void CopyFrom(Batch& batch, const Buffer& texels);
  void CopyTo(Batch& batch, const Buffer& texels) const;

 private:
  vk::BufferImageCopy whole_;
  vk::raii::DeviceMemory memory_{nullptr};
  vk::raii::Image image_;
  vk::raii::ImageView view_{nullptr};
  bool has_layout_ = false;
};

}  // namespace wgtune::device
