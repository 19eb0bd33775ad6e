#include "tests/bench/library/kernels.h"

#include <fmt/format.h>

#include "kernel/digest/sha256.h"

namespace wgtune::bench {
namespace {

std::string BytesOf(std::initializer_list<uint32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint32_t)};
}

}  // namespace

std::vector<EmbeddedKernel> EmbeddedKernels(bool small) {
  // clang-format off
  if (small) {
    return {{"transpose", BytesOf(
#include "transpose_small.inc"
            ), 2, 64}, {"bilateral", BytesOf(
#include "bilateral_small.inc"
            ), 2, 64}, {"matmul", BytesOf(
#include "matmul_small.inc"
            ), 3, 64}};
  }
  return {{"transpose", BytesOf(
#include "transpose.inc"
          ), 2, 4096}, {"bilateral", BytesOf(
#include "bilateral.inc"
          ), 2, 2048}, {"matmul", BytesOf(
#include "matmul.inc"
          ), 3, 1024}};
  // clang-format on
}

std::vector<std::vector<uint32_t>> PowerOfTwoShapes() {
  std::vector<std::vector<uint32_t>> shapes;
  for (uint32_t x = 1; x <= 1024; x *= 2) {
    for (uint32_t y = 1; x * y <= 1024; y *= 2) shapes.push_back({x, y});
  }
  return shapes;
}

v1::JobSpec JobOf(const EmbeddedKernel& kernel) {
  v1::JobSpec spec;
  spec.set_name(kernel.name);
  spec.set_module_sha256(Sha256(kernel.spirv));
  spec.set_budget_ms(2000);
  (*spec.mutable_sizes())["n"] = kernel.n;
  for (int axis = 0; axis < 2; ++axis) {
    spec.add_global("n");
    spec.mutable_baseline()->add_local("8");
  }
  for (uint32_t binding = 0; binding < kernel.buffers; ++binding) {
    (*spec.mutable_args())[fmt::format("0.{}", binding)].set_count("n * n");
  }
  for (const std::vector<uint32_t>& shape : PowerOfTwoShapes()) {
    v1::Values* local = spec.mutable_space()->add_local();
    for (const uint32_t size : shape) local->add_values(std::to_string(size));
  }
  return spec;
}

}  // namespace wgtune::bench
