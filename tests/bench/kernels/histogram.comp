#version 450
// Adds the bytes of a buffer to 256 bins, through a private histogram for each workgroup.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint words = 1;  // Read by each invocation.
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
layout(push_constant) uniform Push { uint count; };
shared uint private_bins[256];

void main() {
  uint lane = gl_LocalInvocationID.x, size = gl_WorkGroupSize.x;
  for (uint bin = lane; bin < 256; bin += size) private_bins[bin] = 0;
  barrier();
  for (uint i = 0; i < words; i++) {
    uint index = (gl_WorkGroupID.x * words + i) * size + lane;
    if (index >= count) break;
    uint word = src[index];
    for (uint shift = 0; shift < 32; shift += 8) atomicAdd(private_bins[(word >> shift) & 255], 1);
  }
  barrier();
  for (uint bin = lane; bin < 256; bin += size) atomicAdd(bins[bin], private_bins[bin]);
}
