#pragma once

#include <cstdint>
#include <string>

#include "server/device/scalar_map.h"

namespace wgtune::device {

// What outputs hold before a run. It is a NaN as a 16-, 32- or 64-bit float.
inline constexpr uint32_t kPoison = 0x7FFD7FFD;

// What the word kernels found in one memory. Mirrors shaders/words.glsl.
struct Findings {
  // From comparing: the number of words that differ, and the scalar at one of them.
  uint32_t mismatches;
  uint32_t example_word;
  uint64_t example_value;
  uint64_t example_reference;
  // Words of the guard band that were overwritten.
  uint32_t guard_words;
  // From surveying: words that changed, and the finite and non-zero numbers in them.
  uint32_t written;
  uint32_t numbers;
  uint32_t nonzero;
  uint32_t exponent_sum;
  uint32_t exponent_groups;
  // The same without each group's highest exponent.
  uint32_t lower_exponent_sum;
  uint32_t lower_exponent_groups;
  // Words whose float changed by little more than the default tolerance, or less.
  uint32_t nudged;
};

// The geometric mean of the surveyed floats, to a factor of two; 0 if there were none. Marks
// far above the rest, such as 1e30 for a ray that hit nothing, do not count.
double TypicalMagnitude(const Findings& findings);

// "`dst` differs in 12 of 4096 words: byte 40 is 0.5, not 0.25". Needs a mismatch.
std::string DescribeMismatch(const Findings& findings, const std::string& name, uint64_t bytes,
                             const ScalarMap& types);

}  // namespace wgtune::device
