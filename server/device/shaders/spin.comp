#version 450
#extension GL_GOOGLE_include_directive : require

// A chain of arithmetic in which each step waits for the last, so that one group's time follows the
// core clock and nothing else.

#include "words.glsl"

void main() {
  uint state = FirstWord();
  for (uint step = 0; step < 2000; step++) state = (state ^ (state >> 7)) * 0x9E3779B1u + step;
  // Keeps the compiler from dropping the loop.
  if (state == seed) data[0] = state;
}
