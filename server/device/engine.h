#pragma once

#include "server/device/clocks.h"
#include "server/device/gpu.h"
#include "server/device/queue.h"
#include "server/device/word_kernels.h"

namespace wgtune::device {

// An open device with all that sessions on it share.
struct Engine {
  Engine(Gpu& opened, GpuLock& lock)
      : gpu(opened), kernels(gpu), queue(gpu, lock), clocks(gpu, kernels, queue) {}

  Gpu& gpu;
  WordKernels kernels;
  Queue queue;
  Clocks clocks;
};

}  // namespace wgtune::device
