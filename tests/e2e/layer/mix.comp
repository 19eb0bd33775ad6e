#version 450
// At its size of 1, lavapipe leaves most lanes idle. Running twice or not at all changes `dst`.
layout(local_size_x = 1) in;
layout(constant_id = 5) const uint salt = 1;
#ifdef IMAGE
layout(binding = 0) uniform usampler2D src;
#else
layout(binding = 0) readonly buffer Src { uint src[]; };
#endif
layout(binding = 1) buffer Dst { uint dst[]; };
layout(binding = 2) uniform Params { uint rounds; };
layout(push_constant) uniform Push { int add; float scale; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
#ifdef IMAGE
  uint value = texelFetch(src, ivec2(i % 64, i / 64), 0).x;
#else
  uint value = src[i];
#endif
  for (uint n = 0; n < rounds; ++n) value = (value ^ (value >> 7)) * salt + add;
#ifdef LOCAL_ID
  value += gl_LocalInvocationID.x;
#endif
  dst[i] = dst[i] * 31 + value + uint(scale * 10);
}
