#version 450
#extension GL_GOOGLE_include_directive : require

// Gives each scalar a value that depends only on its place and the parameters.

#include "words.glsl"

const uint kRandom = 0, kValue = 1, kIota = 2, kVerify = 3;

uint Hash(uint x) {
  x = (x ^ (x >> 16)) * 0x85EBCA6Bu;
  x = (x ^ (x >> 13)) * 0xC2B2AE35u;
  return x ^ (x >> 16);
}

uvec2 Widen(float value) {
  uint bits = floatBitsToUint(value);
  uint magnitude = bits & 0x7FFFFFFFu;
  uint high = magnitude == 0 ? 0 : (magnitude >> 3) + ((1023 - 127) << 20);
  return uvec2(bits << 29, (bits & 0x80000000u) | high);
}

// The bits of the scalar that is number `index` among those of its size.
uvec2 ScalarAt(uint index, uint type) {
  uint noise = Hash(index + Hash(seed));
  if (type >= kF16 && type <= kF64) {
    // Fewer random bits for a half, so that rounding cannot reach the end of the range.
    float unit = type == kF16 ? float(noise >> 22) / 1024.0 : float(noise >> 8) / 16777216.0;
    float value = mode == kValue ? float_min : mode == kIota ? float(index) : float_min + unit * float_span;
    if (type == kF16) return uvec2(packHalf2x16(vec2(value, 0)), 0);
    if (type == kF32) return uvec2(floatBitsToUint(value), 0);
    return mode == kValue ? double_value : Widen(value);
  }
  if (type == 0 || type > kF64) return uvec2(0);
  if (mode == kIota) return uvec2(index, 0);
  // A span of 0 stands for 2^32.
  uint step = mode == kValue ? 0 : integer_span == 0 ? noise : noise % integer_span;
  uint carry;
  uint low = uaddCarry(integer_min.x, step, carry);
  return type == kBool && mode != kValue ? uvec2(low & 1, 0) : uvec2(low, integer_min.y + carry);
}

uint WordAt(uint word) {
  uint word_types = TypesOf(word);
  uint result = 0;
  for (uint byte = 0; byte < 4;) {
    uint type = (word_types >> (8 * byte)) & 0xFF;
    if (type == kI64 || type == kU64 || type == kF64) return ScalarAt(word / 2, type)[word & 1];
    uint size = type == 0 || type == kI8 || type == kU8 ? 1 : type == kI16 || type == kU16 || type == kF16 ? 2 : 4;
    uint bits = ScalarAt((word * 4 + byte) / size, type).x;
    result |= (bits & (0xFFFFFFFFu >> (32 - 8 * size))) << (8 * byte);
    byte += size;
  }
  return result;
}

void main() {
  uint changed = 0;
  for (uint word = FirstWord(), end = EndWord(); word < end; word += gl_WorkGroupSize.x) {
    uint value = WordAt(word);
    if (mode != kVerify) {
      data[word] = value;
    } else if (data[word] != value) {
      changed++;
    }
  }
  if (changed != 0) atomicAdd(findings[slot].guard_words, changed);
}
