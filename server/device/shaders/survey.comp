#version 450
#extension GL_GOOGLE_include_directive : require

// Counts what a kernel wrote, against the contents in `other` that it started from, and finds the
// typical magnitude of the floats among it.

#include "words.glsl"

shared uint totals[5];

uint written = 0, numbers = 0, nonzero = 0, exponent_sum = 0, exponent_count = 0;

void CountFloat(uint exponent, uint bias, bool is_zero) {
  if (exponent == 2 * bias + 1) return;
  numbers++;
  if (is_zero) return;
  nonzero++;
  exponent_sum += uint(clamp(int(exponent) - int(bias), -120, 120) + 127);
  exponent_count++;
}

void main() {
  if (gl_LocalInvocationID.x < 5) totals[gl_LocalInvocationID.x] = 0;
  barrier();
  for (uint word = FirstWord(), end = EndWord(); word < end; word += gl_WorkGroupSize.x) {
    uint value = data[word];
    if (value == other[word]) continue;
    written++;
    uint type = TypesOf(word) & 0xFF;
    if (type == kF32) {
      CountFloat((value >> 23) & 0xFF, 127, (value << 1) == 0);
    } else if (type == kF64) {
      uint high = data[word | 1];
      CountFloat((high >> 20) & 0x7FF, 1023, (high << 1) == 0);
    } else if (type == kF16) {
      CountFloat((value >> 10) & 0x1F, 15, (value & 0x7FFF) == 0);
      if (TypesOf(word) >> 24 == kF16) CountFloat((value >> 26) & 0x1F, 15, (value & 0x7FFF0000) == 0);
    } else {
      numbers++;
      if (value != 0) nonzero++;
    }
  }
  atomicAdd(totals[0], written);
  atomicAdd(totals[1], numbers);
  atomicAdd(totals[2], nonzero);
  atomicAdd(totals[3], exponent_sum);
  atomicAdd(totals[4], exponent_count);
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  atomicAdd(findings[slot].written, totals[0]);
  atomicAdd(findings[slot].numbers, totals[1]);
  atomicAdd(findings[slot].nonzero, totals[2]);
  // A mean for each group, since the sum over a large buffer would overflow.
  if (totals[4] != 0) {
    atomicAdd(findings[slot].exponent_sum, (totals[3] + totals[4] / 2) / totals[4]);
    atomicAdd(findings[slot].exponent_groups, 1);
  }
}
