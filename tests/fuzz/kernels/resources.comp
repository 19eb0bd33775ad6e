// One of each kind of resource, with a hard-coded size that can be rewritten.
#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8, local_size_y = 2) in;

layout(constant_id = 3) const int tile = 2;
layout(constant_id = 4) const bool flip = false;
layout(constant_id = 5) const float gain = 1.5;
const int span = (tile * 3 + 1) / 2 << 1;

struct Body { vec3 at; float16_t mass; int8_t tags[2]; };
layout(buffer_reference) buffer Floats { float v[]; };

layout(binding = 0) buffer Src { uint size; Body src[]; };
layout(binding = 1) buffer Dst { vec4 dst[]; };
layout(binding = 2) uniform Params { mat3 turn; ivec2 corners[2]; double scale; };
layout(binding = 3) buffer Part { float v[]; } parts[2];
layout(set = 1, binding = 0) uniform sampler2DArray layers;
layout(set = 1, binding = 1, rgba8) uniform image2D picture;
layout(set = 1, binding = 2) uniform samplerBuffer texels;
layout(push_constant) uniform Push { Floats far; uint64_t farther; vec2 shift; };

float Fetch(Floats from, uint i) { return from.v[i]; }

void main() {
  const uint i = gl_GlobalInvocationID.x;
  float sums[span];
  for (int k = 0; k < span; ++k) sums[k] = Fetch(far, i) + parts[k % 2].v[i];
  Floats(farther + 4).v[i] = sums[i % span] * gain;
  const vec4 colour = textureLod(layers, vec3(shift, 0), 0) + texelFetch(texels, int(i));
  imageStore(picture, corners[flip ? 1 : 0], colour);
  dst[i] = vec4(turn * src[i].at, float(scale) * src.length());
  atomicAdd(size, 1);
}
