#version 450
// Escape counts for a square of the complex plane.
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0) writeonly buffer Dst { uint dst[]; };
layout(push_constant) uniform Push {
  vec2 corner;
  float side;
  uint n;
  uint limit;
};

void main() {
  uvec2 p = gl_GlobalInvocationID.xy;
  vec2 c = corner + vec2(p) * (side / n), z = vec2(0);
  uint steps = 0;
  for (; steps < limit && dot(z, z) < 4; steps++) z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  dst[p.y * n + p.x] = steps;
}
