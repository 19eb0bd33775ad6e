// Rotates an image about its centre, with bilinear filtering and a clamped edge.
kernel void rotate_image(global const float* src, global float* dst, int width, int height,
                         float cosine, float sine) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 centre = (float2)(width, height) * 0.5f;
  float2 offset = (float2)(x, y) - centre;
  float2 from = centre + (float2)(cosine * offset.x - sine * offset.y,
                                  sine * offset.x + cosine * offset.y);
  from = clamp(from, (float2)(0.0f), (float2)(width - 2, height - 2));
  float2 corner = floor(from), weight = from - corner;
  int i = (int)corner.y * width + (int)corner.x;
  dst[y * width + x] = mix(mix(src[i], src[i + 1], weight.x),
                           mix(src[i + width], src[i + width + 1], weight.x), weight.y);
}
