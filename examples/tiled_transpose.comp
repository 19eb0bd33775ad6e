#version 450
// Transposes a square matrix. Each workgroup passes one tile through shared memory, so that both
// its reads and its writes run along rows.

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint tile = 16;

layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Push { uint n; };

// The odd pitch spreads a column over the memory banks.
const uint pitch = tile + 1;
shared float staged[tile * pitch];

void main() {
  uvec2 lane = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * tile;
  for (uint y = lane.y; y < tile; y += gl_WorkGroupSize.y)
    for (uint x = lane.x; x < tile; x += gl_WorkGroupSize.x)
      staged[y * pitch + x] = src[(corner.y + y) * n + corner.x + x];
  barrier();
  for (uint y = lane.y; y < tile; y += gl_WorkGroupSize.y)
    for (uint x = lane.x; x < tile; x += gl_WorkGroupSize.x)
      dst[(corner.x + y) * n + corner.y + x] = staged[x * pitch + y];
}
