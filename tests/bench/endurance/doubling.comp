#version 450
layout(local_size_x_id = 0) in;
// Changes the code and not the result, so that a space can be as large as is wanted.
layout(constant_id = 1) const uint salt = 0;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) writeonly buffer Dst { uint dst[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) dst[i] = n + salt == 0 ? 0 : 2 * src[i];
}
