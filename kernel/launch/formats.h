#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune {

// The format of an image or texel buffer.
struct Format {
  // As GLSL spells it.
  std::string_view name;
  // Its VkFormat.
  uint32_t vulkan;
  // A texel is `components` of these in memory. A packed format is one word.
  v1::Scalar stored;
  uint32_t components;
  // What a kernel reads: F32, I32 or U32, or a 64-bit integer.
  v1::Scalar sampled;
  // Where floats are stored as integers: the range of those that random contents draw from.
  double random_min = 0;
  double random_max = 0;
};

// Every format that SPIR-V can name, and bgra8. For each sampled type the default comes first.
std::span<const Format> Formats();

uint32_t TexelBytes(const Format& format);

}  // namespace wgtune
