#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string_view>

#include "server/device/engine.h"
#include "server/device/image.h"
#include "wgtune/worker/workload.pb.h"

namespace wgtune::device {

// How a workload's descriptors and pointers use a memory.
struct Usage {
  vk::BufferUsageFlags buffer;
  vk::ImageUsageFlags image;
  bool linear_filter = false;
};

// One buffer or image of a workload, on the device. Its bytes are in a buffer that ends in a guard
// band; an image is copied from and to that buffer. Methods that record end with a barrier.
class Memory {
 public:
  // An error, starting with the argument's path in the job, if the device cannot hold it.
  static absl::Status CheckSupported(const Gpu& gpu, const worker::Memory& spec,
                                     const Usage& usage);

  // `seed` makes its random contents differ from those of others. `engine` and `spec` must
  // outlive it.
  Memory(const Engine& engine, const worker::Memory& spec, const Usage& usage, uint32_t seed);

  const worker::Memory& spec() const { return spec_; }
  const ScalarMap& types() const { return types_; }
  const Buffer& buffer() const { return buffer_; }
  uint32_t words() const;
  bool written() const;

  // For descriptors. The range takes in the guard band where it may, since some drivers drop
  // accesses past the range, which would hide them.
  vk::DescriptorBufferInfo Range(bool uniform) const;
  vk::ImageView image_view() const { return image_->view(); }
  vk::BufferView texel_view() const { return *texel_view_; }

  // Gives the buffer the spec's contents. `upload` is the data that they name, if any.
  void Fill(Batch& batch, std::string_view upload);
  // Each `variation` gives the guard band other numbers.
  void FillGuard(Batch& batch, uint32_t variation);
  void RestoreGuard(Batch& batch) const;
  // Counts the overwritten words of the guard band into `slot`.
  void CheckGuard(Batch& batch, uint32_t slot) const;

  // For an image, these carry the buffer's bytes to it and back.
  void Publish(Batch& batch);
  void Collect(Batch& batch) const;

  // Operands that hold the buffer against `other`, and parameters that cover its bytes.
  WordKernels::Operands OperandsWith(const Buffer& other) const;
  WordKernels::Parameters Whole() const;

 private:
  WordKernels::Parameters Guard() const;

  const Engine& engine_;
  const worker::Memory& spec_;
  uint32_t seed_;
  uint32_t guard_variation_ = 0;
  ScalarMap types_;
  Buffer types_buffer_;
  Buffer buffer_;
  WordKernels::Operands operands_;
  std::optional<Image> image_;
  vk::raii::BufferView texel_view_{nullptr};
};

}  // namespace wgtune::device
