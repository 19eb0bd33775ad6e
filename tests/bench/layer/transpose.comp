#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 5) const uint n = 1;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
void main() {
  const uvec2 at = gl_GlobalInvocationID.xy;
  dst[at.x * n + at.y] = src[at.y * n + at.x];
}
