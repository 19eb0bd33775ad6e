#version 450
// An unsharp mask over a 3x3 box.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) readonly uniform image2D src;
layout(binding = 1, rgba8) writeonly uniform image2D dst;

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy), last = imageSize(src) - 1;
  vec4 box = vec4(0);
  for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++) box += imageLoad(src, clamp(p + ivec2(x, y), ivec2(0), last));
  imageStore(dst, p, 2 * imageLoad(src, p) - box / 9);
}
