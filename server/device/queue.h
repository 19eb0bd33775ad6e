#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/device/gpu.h"
#include "server/device/gpu_lock.h"

namespace wgtune::device {

// A GPU's queue, with what it takes to record, time and transfer. Used through Batch.
class Queue {
 public:
  // `gpu` and `lock` must outlive it.
  Queue(const Gpu& gpu, GpuLock& lock);

 private:
  friend class Batch;

  const Gpu& gpu_;
  GpuLock& lock_;
  vk::raii::Queue queue_;
  vk::raii::CommandPool pool_;
  vk::raii::CommandBuffer commands_;
  vk::raii::Fence fence_;
  vk::raii::QueryPool timestamps_;
  Buffer staging_;
};

// Commands that run in order, with the GPU to themselves for as long as the batch lives. They are
// submitted together, unless they outgrow the staging buffer or the timestamp pool. So Write, Read
// and Time may start a new command buffer, in which nothing is bound. Commands that were not
// flushed are dropped.
class Batch {
 public:
  explicit Batch(Queue& queue);

  const vk::raii::CommandBuffer& commands() const { return queue_.commands_; }

  // Later commands wait for earlier ones, and see their writes.
  void Barrier();

  void Write(const Buffer& buffer, uint64_t offset, std::string_view bytes);
  // Runs all that is recorded first.
  std::string Read(const Buffer& buffer, uint64_t offset, uint64_t size);

  // Records `bind`, a barrier, and `work` between two timestamps.
  void Time(const std::function<void()>& bind, const std::function<void()>& work);

  // Makes each later Time the first work of its submit.
  void IsolateTimings() { isolated_ = true; }

  // Runs all that is recorded, and waits for it.
  void Flush();

  // The result of each Time so far that has run.
  const std::vector<float>& times_us() const { return times_us_; }

 private:
  void Begin();

  Queue& queue_;
  std::unique_lock<GpuLock> turn_;
  uint64_t staged_ = 0;
  uint32_t timestamps_ = 0;
  bool isolated_ = false;
  std::vector<float> times_us_;
};

}  // namespace wgtune::device
