#version 450
#extension GL_GOOGLE_include_directive : require

// Counts the words of `data` that do not match the reference in `other`. Infinities and NaNs are
// told by their bits, since drivers may assume that arithmetic never meets them. Poison is a NaN
// that matches only itself.

#include "words.glsl"

bool Close(float value, float reference, uint width) {
  return abs(value - reference) <= absolute[width] + relative[width] * abs(reference);
}

bool HalvesMatch(uint a, uint b, uint type) {
  if (a == b) return true;
  if (type != kF16 || a == kPoison >> 16 || b == kPoison >> 16) return false;
  uint larger = max(a & 0x7FFF, b & 0x7FFF), smaller = min(a & 0x7FFF, b & 0x7FFF);
  if (larger >= 0x7C00) return smaller > 0x7C00;
  return Close(unpackHalf2x16(a).x, unpackHalf2x16(b).x, 0);
}

bool FloatsMatch(uint a, uint b) {
  if (a == kPoison || b == kPoison) return false;
  uint larger = max(a & 0x7FFFFFFF, b & 0x7FFFFFFF), smaller = min(a & 0x7FFFFFFF, b & 0x7FFFFFFF);
  if (larger >= 0x7F800000) return smaller > 0x7F800000;
  // These are the bits of small integers, which kernels keep in a spare component of a vector.
  if (exact_subnormals && larger < 0x00800000) return larger == 0;
  return Close(uintBitsToFloat(a), uintBitsToFloat(b), 1);
}

int ExponentOf(uvec2 bits) { return int((bits.y >> 20) & 0x7FF); }

bool IsNan(uvec2 bits) { return ExponentOf(bits) == 0x7FF && ((bits.y << 12) | bits.x) != 0; }

// A double in units of 2^(exponent - 1023), to the precision of a float.
float Scaled(uvec2 bits, int exponent) {
  if (ExponentOf(bits) == 0) return 0.0;
  float mantissa = uintBitsToFloat((bits.y & 0x80000000u) | 0x3F800000u | ((bits.y & 0xFFFFF) << 3));
  return ldexp(mantissa, max(ExponentOf(bits) - exponent, -100));
}

// In integers, so that it needs no shaderFloat64.
bool DoublesMatch(uvec2 a, uvec2 b) {
  if (a == uvec2(kPoison) || b == uvec2(kPoison)) return false;
  int exponent = max(ExponentOf(a), ExponentOf(b));
  if (exponent == 0x7FF) return IsNan(a) && IsNan(b);
  float distance = abs(Scaled(a, exponent) - Scaled(b, exponent));
  if (a.y >> 31 == b.y >> 31 && abs(ExponentOf(a) - ExponentOf(b)) <= 1) {
    bool a_larger = a.y > b.y || (a.y == b.y && a.x > b.x);
    uvec2 larger = a_larger ? a : b, smaller = a_larger ? b : a;
    uint borrow;
    uint low = usubBorrow(larger.x, smaller.x, borrow);
    distance = ldexp(float(larger.y - smaller.y - borrow) * 4294967296.0 + float(low), -52);
  }
  float allowed = relative[2] * abs(Scaled(b, exponent));
  if (exponent < 1023 + 126) allowed += absolute[2] * ldexp(1.0, min(1023 - exponent, 126));
  return distance <= allowed;
}

void main() {
  uint mismatches = 0, example_word = 0;
  uvec2 example_value, example_reference;
  for (uint word = FirstWord(), end = EndWord();; word += gl_WorkGroupSize.x) {
    // Nearly every word is equal to the bit. A loop of its own keeps that quick on CPU devices,
    // which run both sides of a branch.
    while (word < end && data[word] == other[word]) word += gl_WorkGroupSize.x;
    if (word >= end) break;

    uint word_types = TypesOf(word);
    uint type = word_types & 0xFF;
    bool wide = type == kI64 || type == kU64 || type == kF64;
    uint low = wide ? word & ~1u : word, high = wide ? word | 1u : word;
    uvec2 a = uvec2(data[low], data[high]), b = uvec2(other[low], other[high]);
    bool match = type == kF32   ? FloatsMatch(a.x, b.x)
                 : type == kF64 ? DoublesMatch(a, b)
                 : wide         ? false
                                : HalvesMatch(a.x & 0xFFFF, b.x & 0xFFFF, type) &&
                                      HalvesMatch(a.x >> 16, b.x >> 16, word_types >> 24);
    if (!match && mismatches++ == 0) {
      example_word = low;
      example_value = a;
      example_reference = b;
    }
  }
  if (mismatches != 0 && atomicAdd(findings[slot].mismatches, mismatches) == 0) {
    findings[slot].example_word = example_word;
    findings[slot].example_value = example_value;
    findings[slot].example_reference = example_reference;
  }
}
