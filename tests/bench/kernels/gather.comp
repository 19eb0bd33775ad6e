#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Table { vec4 table[]; };
layout(binding = 1) readonly buffer Indices { uint indices[]; };
layout(binding = 2) writeonly buffer Dst { vec4 dst[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  dst[i] = table[indices[i]];
}
