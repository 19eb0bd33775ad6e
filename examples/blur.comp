#version 450
// A 5x5 box blur of a one-channel image.

// The workgroup size is two specialization constants, so the host chooses it.
layout(local_size_x_id = 0, local_size_y_id = 1) in;

layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push {
  int width;
  int height;
};

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  if (p.x >= width || p.y >= height) return;
  float sum = 0;
  for (int y = -2; y <= 2; y++)
    for (int x = -2; x <= 2; x++) {
      ivec2 q = clamp(p + ivec2(x, y), ivec2(0), ivec2(width, height) - 1);
      sum += src[q.y * width + q.x];
    }
  dst[p.y * width + p.x] = sum / 25;
}
