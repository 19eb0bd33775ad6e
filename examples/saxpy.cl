// y += scale * x, with no bounds check: OpenCL runs exactly the work-items that were asked for.
kernel void saxpy(global const float* x, global float* y, float scale) {
  size_t i = get_global_id(0);
  y[i] += scale * x[i];
}
