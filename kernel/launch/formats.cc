#include "kernel/launch/formats.h"

// For the numbers of the formats alone; nothing here calls Vulkan.
#include <vulkan/vulkan_core.h>

#include "kernel/launch/scalar.h"

namespace wgtune {
namespace {

constexpr Format kFormats[] = {
    {"rgba32f", VK_FORMAT_R32G32B32A32_SFLOAT, v1::F32, 4, v1::F32},
    {"rg32f", VK_FORMAT_R32G32_SFLOAT, v1::F32, 2, v1::F32},
    {"r32f", VK_FORMAT_R32_SFLOAT, v1::F32, 1, v1::F32},
    {"rgba16f", VK_FORMAT_R16G16B16A16_SFLOAT, v1::F16, 4, v1::F32},
    {"rg16f", VK_FORMAT_R16G16_SFLOAT, v1::F16, 2, v1::F32},
    {"r16f", VK_FORMAT_R16_SFLOAT, v1::F16, 1, v1::F32},
    {"rgba8", VK_FORMAT_R8G8B8A8_UNORM, v1::U8, 4, v1::F32, 0, 256},
    {"rg8", VK_FORMAT_R8G8_UNORM, v1::U8, 2, v1::F32, 0, 256},
    {"r8", VK_FORMAT_R8_UNORM, v1::U8, 1, v1::F32, 0, 256},
    {"rgba16", VK_FORMAT_R16G16B16A16_UNORM, v1::U16, 4, v1::F32, 0, 65536},
    {"rg16", VK_FORMAT_R16G16_UNORM, v1::U16, 2, v1::F32, 0, 65536},
    {"r16", VK_FORMAT_R16_UNORM, v1::U16, 1, v1::F32, 0, 65536},
    {"rgba8_snorm", VK_FORMAT_R8G8B8A8_SNORM, v1::I8, 4, v1::F32, -127, 128},
    {"rg8_snorm", VK_FORMAT_R8G8_SNORM, v1::I8, 2, v1::F32, -127, 128},
    {"r8_snorm", VK_FORMAT_R8_SNORM, v1::I8, 1, v1::F32, -127, 128},
    {"rgba16_snorm", VK_FORMAT_R16G16B16A16_SNORM, v1::I16, 4, v1::F32, -32767, 32768},
    {"rg16_snorm", VK_FORMAT_R16G16_SNORM, v1::I16, 2, v1::F32, -32767, 32768},
    {"r16_snorm", VK_FORMAT_R16_SNORM, v1::I16, 1, v1::F32, -32767, 32768},
    {"bgra8", VK_FORMAT_B8G8R8A8_UNORM, v1::U8, 4, v1::F32, 0, 256},
    {"rgb10_a2", VK_FORMAT_A2B10G10R10_UNORM_PACK32, v1::U32, 1, v1::F32, 0, 0x1p32},
    // Only red is random, from 0 to 1: random bits in the other channels would include NaNs.
    {"r11f_g11f_b10f", VK_FORMAT_B10G11R11_UFLOAT_PACK32, v1::U32, 1, v1::F32, 0, 0x3c0},
    {"rgba32i", VK_FORMAT_R32G32B32A32_SINT, v1::I32, 4, v1::I32},
    {"rg32i", VK_FORMAT_R32G32_SINT, v1::I32, 2, v1::I32},
    {"r32i", VK_FORMAT_R32_SINT, v1::I32, 1, v1::I32},
    {"rgba16i", VK_FORMAT_R16G16B16A16_SINT, v1::I16, 4, v1::I32},
    {"rg16i", VK_FORMAT_R16G16_SINT, v1::I16, 2, v1::I32},
    {"r16i", VK_FORMAT_R16_SINT, v1::I16, 1, v1::I32},
    {"rgba8i", VK_FORMAT_R8G8B8A8_SINT, v1::I8, 4, v1::I32},
    {"rg8i", VK_FORMAT_R8G8_SINT, v1::I8, 2, v1::I32},
    {"r8i", VK_FORMAT_R8_SINT, v1::I8, 1, v1::I32},
    {"rgba32ui", VK_FORMAT_R32G32B32A32_UINT, v1::U32, 4, v1::U32},
    {"rg32ui", VK_FORMAT_R32G32_UINT, v1::U32, 2, v1::U32},
    {"r32ui", VK_FORMAT_R32_UINT, v1::U32, 1, v1::U32},
    {"rgba16ui", VK_FORMAT_R16G16B16A16_UINT, v1::U16, 4, v1::U32},
    {"rg16ui", VK_FORMAT_R16G16_UINT, v1::U16, 2, v1::U32},
    {"r16ui", VK_FORMAT_R16_UINT, v1::U16, 1, v1::U32},
    {"rgba8ui", VK_FORMAT_R8G8B8A8_UINT, v1::U8, 4, v1::U32},
    {"rg8ui", VK_FORMAT_R8G8_UINT, v1::U8, 2, v1::U32},
    {"r8ui", VK_FORMAT_R8_UINT, v1::U8, 1, v1::U32},
    {"rgb10_a2ui", VK_FORMAT_A2B10G10R10_UINT_PACK32, v1::U32, 1, v1::U32},
    {"r64i", VK_FORMAT_R64_SINT, v1::I64, 1, v1::I64},
    {"r64ui", VK_FORMAT_R64_UINT, v1::U64, 1, v1::U64},
};

}  // namespace

std::span<const Format> Formats() { return kFormats; }

uint32_t TexelBytes(const Format& format) { return SizeOf(format.stored) * format.components; }

}  // namespace wgtune
