#pragma once

#include <cstdint>

namespace wgtune::device {

// Microseconds between two timestamps of a counter that has `valid_bits` bits, may have wrapped
// once, and ticks every `period_ns`.
inline double ElapsedMicroseconds(uint64_t begin, uint64_t end, uint32_t valid_bits,
                                  double period_ns) {
  const uint64_t mask = valid_bits >= 64 ? UINT64_MAX : (uint64_t{1} << valid_bits) - 1;
  return static_cast<double>((end - begin) & mask) * period_ns / 1000;
}

}  // namespace wgtune::device
