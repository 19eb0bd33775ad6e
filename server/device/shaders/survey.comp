#version 450
#extension GL_GOOGLE_include_directive : require

// Counts what a kernel wrote, against the contents in `other` that it started from, and finds the
// typical magnitude of the floats among it.

#include "words.glsl"

shared uint totals[8];
shared uint group_top;

uint written = 0, numbers = 0, nonzero = 0, exponent_sum = 0, exponent_count = 0, nudged = 0;
// The highest exponent, and how often it came.
uint top = 0, top_count = 0;

// In units of the last place.
uint Distance(uint a, uint b) { return max(a, b) - min(a, b); }

void CountFloat(uint exponent, uint bias, bool is_zero) {
  if (exponent == 2 * bias + 1) return;
  numbers++;
  if (is_zero) return;
  nonzero++;
  uint biased = uint(clamp(int(exponent) - int(bias), -120, 120) + 127);
  exponent_sum += biased;
  exponent_count++;
  if (biased > top) top_count = 0;
  top = max(top, biased);
  if (biased == top) top_count++;
}

void main() {
  if (gl_LocalInvocationID.x < 8) totals[gl_LocalInvocationID.x] = 0;
  if (gl_LocalInvocationID.x == 0) group_top = 0;
  barrier();
  for (uint word = FirstWord(), end = EndWord(); word < end; word += gl_WorkGroupSize.x) {
    uint value = data[word];
    if (value == other[word]) continue;
    written++;
    uint type = TypesOf(word) & 0xFF;
    if (type == kF32) {
      CountFloat((value >> 23) & 0xFF, 127, (value << 1) == 0);
      if (Distance(value, other[word]) < 1 << 13) nudged++;
    } else if (type == kF64) {
      uint high = data[word | 1];
      CountFloat((high >> 20) & 0x7FF, 1023, (high << 1) == 0);
      if (high == other[word | 1] && Distance(value, other[word]) < 1 << 26) nudged++;
    } else if (type == kF16) {
      CountFloat((value >> 10) & 0x1F, 15, (value & 0x7FFF) == 0);
      if (TypesOf(word) >> 24 == kF16) CountFloat((value >> 26) & 0x1F, 15, (value & 0x7FFF0000) == 0);
      if (Distance(value & 0xFFFF, other[word] & 0xFFFF) < 32 &&
          Distance(value >> 16, other[word] >> 16) < 32) {
        nudged++;
      }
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
  atomicAdd(totals[5], nudged);
  atomicMax(group_top, top);
  barrier();
  if (top != group_top) top_count = 0;
  atomicAdd(totals[6], exponent_sum - top * top_count);
  atomicAdd(totals[7], exponent_count - top_count);
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  atomicAdd(findings[slot].written, totals[0]);
  atomicAdd(findings[slot].numbers, totals[1]);
  atomicAdd(findings[slot].nonzero, totals[2]);
  atomicAdd(findings[slot].nudged, totals[5]);
  // A mean for each group, since the sum over a large buffer would overflow.
  if (totals[4] != 0) {
    atomicAdd(findings[slot].exponent_sum, (totals[3] + totals[4] / 2) / totals[4]);
    atomicAdd(findings[slot].exponent_groups, 1);
  }
  if (totals[7] != 0) {
    atomicAdd(findings[slot].lower_exponent_sum, (totals[6] + totals[7] / 2) / totals[7]);
    atomicAdd(findings[slot].lower_exponent_groups, 1);
  }
}
