#version 450
// dst = a * b for square matrices. Each invocation computes rows x columns elements, from slabs of
// a and b that its workgroup stages in shared memory. n must be a multiple of every tile's sides.
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint rows = 1;
layout(constant_id = 3) const uint columns = 1;
layout(constant_id = 4) const uint depth = 16;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push { uint n; };

const uint width = gl_WorkGroupSize.x * columns;
const uint height = gl_WorkGroupSize.y * rows;
const uint invocations = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
shared float a_slab[height * depth];
shared float b_slab[depth * width];

void main() {
  uvec2 lane = gl_LocalInvocationID.xy;
  uint top = gl_WorkGroupID.y * height, left = gl_WorkGroupID.x * width;
  float sums[rows * columns];
  for (uint i = 0; i < rows * columns; i++) sums[i] = 0;

  for (uint start = 0; start < n; start += depth) {
    for (uint i = gl_LocalInvocationIndex; i < height * depth; i += invocations)
      a_slab[i] = a[(top + i / depth) * n + start + i % depth];
    for (uint i = gl_LocalInvocationIndex; i < depth * width; i += invocations)
      b_slab[i] = b[(start + i / width) * n + left + i % width];
    barrier();
    for (uint k = 0; k < depth; k++)
      for (uint r = 0; r < rows; r++)
        for (uint c = 0; c < columns; c++)
          sums[r * columns + c] += a_slab[(lane.y + r * gl_WorkGroupSize.y) * depth + k] *
                                   b_slab[k * width + lane.x + c * gl_WorkGroupSize.x];
    barrier();
  }

  for (uint r = 0; r < rows; r++)
    for (uint c = 0; c < columns; c++)
      dst[(top + lane.y + r * gl_WorkGroupSize.y) * n + left + lane.x + c * gl_WorkGroupSize.x] =
          sums[r * columns + c];
}
