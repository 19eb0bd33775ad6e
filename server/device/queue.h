#pragma once

#include <chrono>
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
  // When a submit passed each point, and the first and last of its timestamps.
  struct Marks {
    std::chrono::steady_clock::time_point begun, recorded, submitted, woken;
    uint64_t first_tick = 0;
    uint64_t last_tick = 0;
  };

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
  // After a Flush: runs what `record` records in a fresh command buffer, and waits for it in
  // vkWaitForFences, as an application would.
  Marks RunAlone(const std::function<void()>& record);

  // The result of each Time so far that has run.
  const std::vector<float>& times_us() const { return times_us_; }

 private:
  // Returns when the recording began.
  std::chrono::steady_clock::time_point Begin();
  void Submit(bool poll);

  Queue& queue_;
  std::unique_lock<GpuLock> turn_;
  uint64_t staged_ = 0;
  uint32_t timestamps_ = 0;
  bool isolated_ = false;
  std::vector<float> times_us_;
  // Of the latest Flush, without `begun`.
  Marks marks_;
};

}  // namespace wgtune::device
