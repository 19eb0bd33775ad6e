#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 5) const uint n = 1;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Dst { float dst[]; };
void main() {
  const uvec2 at = gl_GlobalInvocationID.xy;
  float sum = 0;
  for (uint k = 0; k < n; k++) sum += a[at.y * n + k] * b[k * n + at.x];
  dst[at.y * n + at.x] = sum;
}
