#include "server/device/queue.h"

#include <chrono>
#include <cstring>

#include "server/device/timestamps.h"

namespace wgtune::device {
namespace {

constexpr uint32_t kTimestampCount = 2048;
constexpr uint64_t kStagingBytes = 4 << 20;

// The daemon ends a worker whose kernel hangs.
void AwaitFence(const Gpu& gpu, const vk::raii::Fence& fence, bool poll) {
  const auto stop_polling =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(poll ? 2 : 0);
  while (std::chrono::steady_clock::now() < stop_polling) {
    if (fence.getStatus() == vk::Result::eSuccess) return;
  }
  while (gpu.device().waitForFences(*fence, true, UINT64_MAX) == vk::Result::eTimeout) {
  }
}

}  // namespace

Queue::Queue(const Gpu& gpu, GpuLock& lock)
    : gpu_(gpu),
      lock_(lock),
      queue_(gpu.device(), gpu.queue_family(), 0),
      pool_(gpu.device(), {{}, gpu.queue_family()}),
      commands_(std::move(
          gpu.device().allocateCommandBuffers({*pool_, vk::CommandBufferLevel::ePrimary, 1})[0])),
      fence_(gpu.device(), vk::FenceCreateInfo()),
      timestamps_(gpu.device(), {{}, vk::QueryType::eTimestamp, kTimestampCount}),
      staging_(gpu, kStagingBytes, {}, Gpu::Place::kHost) {
  timestamps_.reset(0, kTimestampCount);
}

Batch::Batch(Queue& queue) : queue_(queue), turn_(queue.lock_) { Begin(); }

std::chrono::steady_clock::time_point Batch::Begin() {
  queue_.pool_.reset();
  const auto begun = std::chrono::steady_clock::now();
  commands().begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  staged_ = 0;
  timestamps_ = 0;
  Barrier();
  return begun;
}

void Batch::Barrier() {
  using Access = vk::AccessFlagBits;
  using Stage = vk::PipelineStageFlagBits;
  constexpr vk::PipelineStageFlags kStages = Stage::eComputeShader | Stage::eTransfer;
  constexpr vk::AccessFlags kWrites = Access::eShaderWrite | Access::eTransferWrite;
  commands().pipelineBarrier(
      kStages, kStages, {},
      vk::MemoryBarrier(
          kWrites, kWrites | Access::eShaderRead | Access::eUniformRead | Access::eTransferRead),
      nullptr, nullptr);
}

void Batch::Write(const Buffer& buffer, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    if (staged_ == kStagingBytes) Flush();
    const uint64_t size = std::min<uint64_t>(bytes.size(), kStagingBytes - staged_);
    std::memcpy(queue_.staging_.mapped() + staged_, bytes.data(), size);
    commands().copyBuffer(*queue_.staging_, *buffer, vk::BufferCopy(staged_, offset, size));
    staged_ += size;
    offset += size;
    bytes.remove_prefix(size);
  }
}

std::string Batch::Read(const Buffer& buffer, uint64_t offset, uint64_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const uint64_t part = std::min(size - bytes.size(), kStagingBytes);
    Barrier();
    commands().copyBuffer(*buffer, *queue_.staging_,
                          vk::BufferCopy(offset + bytes.size(), 0, part));
    commands().pipelineBarrier(
        vk::PipelineStageFlagBits::eTransfer, vk::PipelineStageFlagBits::eHost, {},
        vk::MemoryBarrier(vk::AccessFlagBits::eTransferWrite, vk::AccessFlagBits::eHostRead),
        nullptr, nullptr);
    Flush();
    bytes.append(queue_.staging_.mapped(), part);
  }
  return bytes;
}

void Batch::Time(const std::function<void()>& bind, const std::function<void()>& work) {
  if (isolated_ || timestamps_ == kTimestampCount) Flush();
  const auto stamp = [&] {
    commands().writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *queue_.timestamps_,
                              timestamps_++);
  };
  bind();
  Barrier();
  stamp();
  work();
  stamp();
}

// Waking from a sleep takes longer than many kernels. A CPU device needs the core itself.
void Batch::Flush() { Submit(/*poll=*/!queue_.gpu_.is_cpu()); }

void Batch::Submit(bool poll) {
  const Gpu& gpu = queue_.gpu_;
  commands().end();
  marks_.recorded = std::chrono::steady_clock::now();
  queue_.queue_.submit(vk::SubmitInfo().setCommandBuffers(*commands()), *queue_.fence_);
  marks_.submitted = std::chrono::steady_clock::now();
  AwaitFence(gpu, queue_.fence_, poll);
  marks_.woken = std::chrono::steady_clock::now();
  gpu.device().resetFences(*queue_.fence_);
  if (timestamps_ != 0) {
    const std::vector<uint64_t> ticks =
        queue_.timestamps_
            .getResults<uint64_t>(0, timestamps_, timestamps_ * sizeof(uint64_t), sizeof(uint64_t),
                                  vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait)
            .second;
    queue_.timestamps_.reset(0, timestamps_);
    marks_.first_tick = ticks.front();
    marks_.last_tick = ticks.back();
    const double period_ns = gpu.limits().timestampPeriod;
    for (uint32_t i = 0; i < timestamps_; i += 2) {
      // Work that ends within one tick counts as one, so that times can be divided.
      times_us_.push_back(static_cast<float>(
          std::max(ElapsedMicroseconds(ticks[i], ticks[i + 1], gpu.timestamp_bits(), period_ns),
                   period_ns / 1000)));
    }
  }
  Begin();
}

Batch::Marks Batch::RunAlone(const std::function<void()>& record) {
  const auto begun = Begin();
  record();
  Submit(/*poll=*/false);
  Marks marks = marks_;
  marks.begun = begun;
  return marks;
}

}  // namespace wgtune::device
