#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer Dst { vec4 dst[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  dst[i] = a[i] + 3 * b[i];
}
