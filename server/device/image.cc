#include "server/device/image.h"

#include "kernel/launch/dims.h"
#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

constexpr vk::ImageSubresourceRange kAllLayers(vk::ImageAspectFlagBits::eColor, 0, 1, 0,
                                               VK_REMAINING_ARRAY_LAYERS);

vk::ImageCreateInfo ImageInfo(const worker::Memory& memory, vk::ImageUsageFlags usage) {
  const worker::Image& image = memory.image();
  const Dims extent = ToDims(image.extent());
  return vk::ImageCreateInfo()
      .setFlags(image.type().cube() ? vk::ImageCreateFlagBits::eCubeCompatible
                                    : vk::ImageCreateFlags())
      .setImageType(static_cast<vk::ImageType>(image.type().dimensions() - 1))
      .setFormat(static_cast<vk::Format>(memory.format()))
      .setExtent({extent[0], extent[1], extent[2]})
      .setMipLevels(1)
      .setArrayLayers(std::max(image.layers(), 1U))
      .setUsage(usage | vk::ImageUsageFlagBits::eTransferSrc |
                vk::ImageUsageFlagBits::eTransferDst);
}

vk::ImageViewType ViewTypeOf(const v1::ImageType& type) {
  using View = vk::ImageViewType;
  if (type.cube()) return type.arrayed() ? View::eCubeArray : View::eCube;
  if (type.dimensions() == 1) return type.arrayed() ? View::e1DArray : View::e1D;
  if (type.dimensions() == 2) return type.arrayed() ? View::e2DArray : View::e2D;
  return View::e3D;
}

}  // namespace

absl::Status Image::CheckSupported(const Gpu& gpu, const worker::Memory& memory,
                                   vk::ImageUsageFlags usage) {
  const vk::ImageCreateInfo info = ImageInfo(memory, usage);
  vk::ImageFormatProperties limits;
  try {
    limits = gpu.adapter().getImageFormatProperties(info.format, info.imageType, info.tiling,
                                                    info.usage, info.flags);
  } catch (const vk::FormatNotSupportedError&) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "args.{}.format: the device has no {} images for {} use; choose another format",
                 memory.name(), vk::to_string(info.format), vk::to_string(usage));
  }
  const vk::Extent3D& most = limits.maxExtent;
  if (info.extent.width > most.width || info.extent.height > most.height ||
      info.extent.depth > most.depth || info.arrayLayers > limits.maxArrayLayers) {
    return BadInput("args.{}.extent: the device's images end at {} and {} layers", memory.name(),
                    ToText({most.width, most.height, most.depth}), limits.maxArrayLayers);
  }
  return absl::OkStatus();
}

Image::Image(const Gpu& gpu, const worker::Memory& memory, vk::ImageUsageFlags usage)
    : image_(nullptr) {
  const vk::ImageCreateInfo info = ImageInfo(memory, usage);
  whole_.setImageSubresource({vk::ImageAspectFlagBits::eColor, 0, 0, info.arrayLayers})
      .setImageExtent(info.extent);
  image_ = gpu.device().createImage(info);
  memory_ = gpu.Allocate(image_.getMemoryRequirements(), Gpu::Place::kDevice, false);
  image_.bindMemory(*memory_, 0);
  view_ = gpu.device().createImageView(
      {{}, *image_, ViewTypeOf(memory.image().type()), info.format, {}, kAllLayers});
}

void Image::CopyFrom(Batch& batch, const Buffer& texels) {
  if (!std::exchange(has_layout_, true)) {
    batch.commands().pipelineBarrier(
        vk::PipelineStageFlagBits::eTopOfPipe, vk::PipelineStageFlagBits::eTransfer, {}, nullptr,
        nullptr,
        vk::ImageMemoryBarrier({}, vk::AccessFlagBits::eTransferWrite, vk::ImageLayout::eUndefined,
                               vk::ImageLayout::eGeneral, VK_QUEUE_FAMILY_IGNORED,
                               VK_QUEUE_FAMILY_IGNORED, *image_, kAllLayers));
  }
  batch.commands().copyBufferToImage(*texels, *image_, vk::ImageLayout::eGeneral, whole_);
}

void Image::CopyTo(Batch& batch, const Buffer& texels) const {
  batch.commands().copyImageToBuffer(*image_, vk::ImageLayout::eGeneral, *texels, whole_);
}

}  // namespace wgtune::device
