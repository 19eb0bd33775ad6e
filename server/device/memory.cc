#include "server/device/memory.h"

#include <cmath>
#include <vulkan/vulkan_format_traits.hpp>

#include "kernel/launch/dims.h"
#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

using BufferUse = vk::BufferUsageFlagBits;

constexpr vk::BufferUsageFlags kTexelUses =
    BufferUse::eStorageTexelBuffer | BufferUse::eUniformTexelBuffer;

uint64_t BytesWithGuard(const Gpu& gpu, const worker::Memory& spec) {
  const uint64_t guard =
      spec.has_image() ? 0 : std::clamp<uint64_t>(spec.bytes() / 16, 16 << 10, 1 << 20);
  return std::min<uint64_t>(CeilDiv(spec.bytes() + guard, 8) * 8,
                            gpu.limits().maxStorageBufferRange / 4 * 4);
}

int64_t ToInteger(double value) {
  // Only a 64-bit unsigned value can be past the signed range, and its bits are what counts.
  if (value >= 0x1p63)
    return static_cast<int64_t>(static_cast<uint64_t>(std::min(value, 0x1.fffffffffffffp63)));
  return value >= -0x1p63 ? static_cast<int64_t>(std::ceil(value)) : INT64_MIN;
}

void SetContents(const worker::Memory& spec, WordKernels::Parameters& parameters) {
  const auto set_value = [&](double value) {
    parameters.mode = WordKernels::kValue;
    parameters.integer_min = ToInteger(value);
    parameters.float_min = static_cast<float>(value);
    parameters.double_value = value;
  };
  const worker::Contents& contents = spec.contents();
  switch (contents.kind_case()) {
    case worker::Contents::kRandom: {
      const worker::Contents::Range& range = contents.random();
      parameters.integer_min = ToInteger(range.min());
      parameters.integer_span = static_cast<uint64_t>(
          std::clamp(std::ceil(range.max()) - std::ceil(range.min()), 1.0, 0x1p32));
      parameters.float_min = static_cast<float>(range.min());
      parameters.float_span = static_cast<float>(range.max() - range.min());
      break;
    }
    case worker::Contents::kValue:
      set_value(contents.value());
      break;
    case worker::Contents::kIota:
      parameters.mode = WordKernels::kIota;
      break;
    case worker::Contents::kSha256:
      set_value(0);
      break;
    case worker::Contents::KIND_NOT_SET:
      if (contents.integer_limit() != 0) parameters.integer_span = contents.integer_limit();
      if (spec.access() == v1::OUT) set_value(0);
      break;
  }
}

}  // namespace

absl::Status Memory::CheckSupported(const Gpu& gpu, const worker::Memory& spec,
                                    const Usage& usage) {
  if (spec.bytes() > BytesWithGuard(gpu, spec)) {
    return BadInput("args.{}: {} bytes is past the device's limit of {} for a buffer", spec.name(),
                    spec.bytes(), BytesWithGuard(gpu, spec));
  }
  if (spec.format() == 0) return absl::OkStatus();

  using Feature = vk::FormatFeatureFlagBits;
  const auto format = static_cast<vk::Format>(spec.format());
  const vk::FormatProperties offer = gpu.adapter().getFormatProperties(format);
  const auto lacks = [&](const char* what) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "args.{}.format: the device has no {} for {}; choose another format", spec.name(),
                 what, vk::to_string(format));
  };
  if (spec.has_image()) {
    RETURN_IF_ERROR(Image::CheckSupported(gpu, spec, usage.image));
    const bool filters =
        static_cast<bool>(offer.optimalTilingFeatures & Feature::eSampledImageFilterLinear);
    return usage.linear_filter && !filters ? lacks("linear filtering") : absl::OkStatus();
  }
  if (((usage.buffer & BufferUse::eStorageTexelBuffer) &&
       !(offer.bufferFeatures & Feature::eStorageTexelBuffer)) ||
      ((usage.buffer & BufferUse::eUniformTexelBuffer) &&
       !(offer.bufferFeatures & Feature::eUniformTexelBuffer))) {
    return lacks("such texel buffer");
  }
  if (spec.bytes() / vk::blockSize(format) > gpu.limits().maxTexelBufferElements) {
    return BadInput("args.{}.count: the device's texel buffers end at {} texels", spec.name(),
                    gpu.limits().maxTexelBufferElements);
  }
  return absl::OkStatus();
}

Memory::Memory(const Engine& engine, const worker::Memory& spec, const Usage& usage, uint32_t seed)
    : engine_(engine),
      spec_(spec),
      seed_(seed),
      types_(spec.layout()),
      types_buffer_(engine.gpu, types_.words().size() * 4, BufferUse::eStorageBuffer),
      buffer_(engine.gpu, BytesWithGuard(engine.gpu, spec),
              usage.buffer | BufferUse::eStorageBuffer),
      operands_(OperandsWith(types_buffer_)) {
  if (spec.has_image()) image_.emplace(engine.gpu, spec, usage.image);
  if (usage.buffer & kTexelUses) {
    texel_view_ = engine.gpu.device().createBufferView(
        {{}, *buffer_, static_cast<vk::Format>(spec.format()), 0, spec.bytes()});
  }
}

uint32_t Memory::words() const { return CeilDiv(spec_.bytes(), 4); }

bool Memory::written() const { return spec_.access() != v1::IN && spec_.access() != v1::UNUSED; }

vk::DescriptorBufferInfo Memory::Range(bool uniform) const {
  return {*buffer_, 0, uniform || spec_.exact_range() ? spec_.bytes() : buffer_.bytes()};
}

WordKernels::Operands Memory::OperandsWith(const Buffer& other) const {
  return {engine_.kernels, buffer_, other, types_buffer_};
}

WordKernels::Parameters Memory::Whole() const {
  return {.end_word = words(),
          .header_words = types_.header_words(),
          .period_words = types_.period_words(),
          .seed = seed_};
}

// Random like an input, since a constant such as NaN survives many operations unchanged.
WordKernels::Parameters Memory::Guard() const {
  WordKernels::Parameters parameters = Whole();
  parameters.first_word = words();
  parameters.end_word = buffer_.bytes() / 4;
  parameters.seed = ~(seed_ + (guard_variation_ << 16));
  if (guard_variation_ != 0) {
    // So large that no tolerance or threshold hides them, and finite even as halves.
    parameters.float_min = -6e4;
    parameters.float_span = 12e4;
  }
  return parameters;
}

void Memory::Fill(Batch& batch, std::string_view upload) {
  batch.Write(types_buffer_, 0,
              {reinterpret_cast<const char*>(types_.words().data()), types_buffer_.bytes()});
  batch.Barrier();
  WordKernels::Parameters parameters = Whole();
  SetContents(spec_, parameters);
  parameters.first_word = upload.size() / 4;
  engine_.kernels.Record(batch, WordKernels::kFill, operands_, parameters);
  batch.Write(buffer_, 0, upload);
  batch.Barrier();
  for (const v1::Patch& patch : spec_.contents().patches()) {
    batch.Write(buffer_, patch.offset(), patch.data());
    batch.Barrier();
  }
  FillGuard(batch, 0);
}

void Memory::FillGuard(Batch& batch, uint32_t variation) {
  guard_variation_ = variation;
  RestoreGuard(batch);
}

void Memory::RestoreGuard(Batch& batch) const {
  engine_.kernels.Record(batch, WordKernels::kFill, operands_, Guard());
}

void Memory::CheckGuard(Batch& batch, uint32_t slot) const {
  WordKernels::Parameters parameters = Guard();
  parameters.mode = WordKernels::kVerify;
  parameters.slot = slot;
  engine_.kernels.Record(batch, WordKernels::kFill, operands_, parameters);
}

void Memory::Publish(Batch& batch) {
  if (!image_) return;
  image_->CopyFrom(batch, buffer_);
  batch.Barrier();
}

void Memory::Collect(Batch& batch) const {
  if (!image_) return;
  image_->CopyTo(batch, buffer_);
  batch.Barrier();
}

}  // namespace wgtune::device
