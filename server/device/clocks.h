#pragma once

#include <chrono>
#include <cmath>
#include <future>
#include <mutex>

#include "server/device/word_kernels.h"

namespace wgtune::device {

// Has a GPU at its working clocks while it is timed. After two idle seconds a GPU can run five
// times slower, and rank sizes differently, and tuning is too light a load to wake it. No setting
// of the device is touched: the clocks are read off a small kernel, and raised by giving the GPU
// work. Thread-safe.
class Clocks {
 public:
  // Takes the first reading, since opening a device wakes it. All must outlive it.
  Clocks(const Gpu& gpu, const WordKernels& kernels, Queue& queue);

  // Returns once the GPU is about as fast as it has been seen to be, or will not get there.
  void Raise();
  // The same in the background, so that it overlaps compiling.
  void StartRaising();

  // Frees what raising has left. That takes a while, and could disturb a timing.
  void Rest();

 private:
  using Time = std::chrono::steady_clock::time_point;

  // Whether the GPU is at speed, after running so many groups as a load.
  bool Read(uint32_t load_groups);

  const Gpu& gpu_;
  const WordKernels& kernels_;
  Queue& queue_;
  Buffer sink_;
  WordKernels::Operands operands_;

  std::mutex mutex_;
  float fastest_us_ = INFINITY;
  Time next_reading_;
  std::future<vk::raii::Device> spare_device_;

  std::mutex background_mutex_;
  std::future<void> background_;
};

}  // namespace wgtune::device
