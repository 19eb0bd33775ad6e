#version 450
// The pull on each body of all the others. A body is a position and a mass.
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Dst { vec4 dst[]; };
layout(push_constant) uniform Push {
  uint n;
  float softening;
};

void main() {
  vec3 position = bodies[gl_GlobalInvocationID.x].xyz, pull = vec3(0);
  for (uint i = 0; i < n; i++) {
    vec4 other = bodies[i];
    vec3 towards = other.xyz - position;
    float nearness = inversesqrt(dot(towards, towards) + softening);
    pull += towards * (other.w * nearness * nearness * nearness);
  }
  dst[gl_GlobalInvocationID.x] = vec4(pull / n, 0);
}
