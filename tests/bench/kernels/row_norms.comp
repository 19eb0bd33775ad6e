#version 450
// The Euclidean norm of each row, by one workgroup a row. The size must be a power of two.
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push { uint columns; };
shared float partial[gl_WorkGroupSize.x];

void main() {
  uint lane = gl_LocalInvocationID.x, row = gl_WorkGroupID.x;
  float sum = 0;
  for (uint column = lane; column < columns; column += gl_WorkGroupSize.x) {
    float value = src[row * columns + column];
    sum += value * value;
  }
  partial[lane] = sum;
  for (uint step = gl_WorkGroupSize.x / 2; step > 0; step /= 2) {
    barrier();
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) dst[row] = sqrt(partial[0]);
}
