#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Push { float scale; };

void main() { y[gl_GlobalInvocationID.x] += scale * x[gl_GlobalInvocationID.x]; }
