// One of each kind of argument that clspv reflects.
typedef struct { float weight; int taps[3]; } Filter;
constant sampler_t kWrap = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
constant uint kTable[] = {1, 2, 3, 5};

kernel void arguments(global const float4* src, global float4* dst, local float4* scratch,
                      read_only image2d_t picture, sampler_t how, write_only image2d_t copy,
                      constant int* steps, long count, uchar2 small, Filter filter) {
  const size_t i = get_global_id(0);
  scratch[get_local_id(0)] = src[i] * filter.weight + kTable[i % 4] + steps[filter.taps[1]];
  barrier(CLK_LOCAL_MEM_FENCE);
  const float2 at = (float2)(get_group_id(0), get_num_groups(0)) / get_global_size(0);
  write_imagef(copy, (int2)(i, small.y), read_imagef(picture, kWrap, at));
  if (i < count) dst[i] = scratch[0] + read_imagef(picture, how, at) + get_work_dim();
}
