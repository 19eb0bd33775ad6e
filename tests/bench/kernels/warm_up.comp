#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) writeonly buffer Dst { float dst[]; };
void main() { dst[gl_GlobalInvocationID.x] = sqrt(float(gl_GlobalInvocationID.x)); }
