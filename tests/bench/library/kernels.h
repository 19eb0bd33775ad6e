#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::bench {

// A kernel that is built into the program. It runs over n x n, and each buffer has n * n floats.
struct EmbeddedKernel {
  std::string name;
  std::string spirv;
  uint32_t buffers = 0;
  uint32_t n = 0;
};

// Transpose, bilateral and matmul. `small` gives sizes that a CPU device tunes in seconds.
std::vector<EmbeddedKernel> EmbeddedKernels(bool small);

// The 66 power-of-two shapes of at most 1,024 invocations.
std::vector<std::vector<uint32_t>> PowerOfTwoShapes();

// Tunes over those shapes, from a baseline of 8x8.
v1::JobSpec JobOf(const EmbeddedKernel& kernel);

}  // namespace wgtune::bench
