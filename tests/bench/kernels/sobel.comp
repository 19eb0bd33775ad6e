#version 450
// The strength of the edges in a frame.
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(binding = 2) uniform Frame {
  int width;
  int height;
};

float at(int x, int y) { return src[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]; }

void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  if (x >= width || y >= height) return;
  vec2 slope = vec2(0);
  for (int i = -1; i <= 1; i++)
    slope += (2 - abs(i)) * vec2(at(x + 1, y + i) - at(x - 1, y + i),
                                 at(x + i, y + 1) - at(x + i, y - 1));
  dst[y * width + x] = length(slope);
}
