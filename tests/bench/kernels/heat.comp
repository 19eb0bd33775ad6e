#version 450
// One explicit step of the heat equation on a cube with insulated walls.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push {
  int n;
  float alpha;
};

int index(ivec3 p) { return (p.z * n + p.y) * n + p.x; }
float at(ivec3 p) { return src[index(clamp(p, 0, n - 1))]; }

void main() {
  ivec3 p = ivec3(gl_GlobalInvocationID);
  float centre = src[index(p)];
  float around = at(p - ivec3(1, 0, 0)) + at(p + ivec3(1, 0, 0)) + at(p - ivec3(0, 1, 0)) +
                 at(p + ivec3(0, 1, 0)) + at(p - ivec3(0, 0, 1)) + at(p + ivec3(0, 0, 1));
  dst[index(p)] = centre + alpha * (around - 6 * centre);
}
