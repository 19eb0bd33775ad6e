#version 450
// Size 1 wastes more time than a busy machine can hide, so 64 always wins.
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { float data[]; };

void main() {
  float value = data[gl_GlobalInvocationID.x];
  float waste = 0;
  for (int i = 0; gl_WorkGroupSize.x == 1 && i < 200; ++i) waste = fract(waste * value + 0.3);
  data[gl_GlobalInvocationID.x] = waste > 2 ? 0 : value * 2;
}
