#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>

namespace wgtune {

// A workgroup size, a range or a group count: x, y, z.
using Dims = std::array<uint32_t, 3>;

inline constexpr std::array<char, 3> kAxisNames = {'x', 'y', 'z'};

// From up to three numbers, such as a repeated proto field; missing axes are 1.
template <typename Numbers>
Dims ToDims(const Numbers& numbers) {
  Dims dims = {1, 1, 1};
  size_t axis = 0;
  for (auto number : numbers) {
    if (axis < dims.size()) dims[axis++] = number;
  }
  return dims;
}

template <typename RepeatedField>
void Assign(const Dims& dims, RepeatedField* field) {
  field->Assign(dims.begin(), dims.end());
}

// The product of the axes, saturating.
inline uint64_t Volume(const Dims& dims) {
  uint64_t volume = 0;
  return __builtin_mul_overflow(uint64_t{dims[0]} * dims[1], dims[2], &volume) ? UINT64_MAX
                                                                               : volume;
}

inline uint64_t CeilDiv(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

// "4x64x1".
inline std::string ToText(const Dims& dims) {
  return fmt::format("{}x{}x{}", dims[0], dims[1], dims[2]);
}

}  // namespace wgtune
