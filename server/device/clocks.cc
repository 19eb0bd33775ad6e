#include "server/device/clocks.h"

namespace wgtune::device {
namespace {

// Boosting and throttling under load stay within this.
constexpr float kSlow = 1.3F;
// Governors decide a few times a second.
constexpr std::chrono::milliseconds kBetweenReadings(20);
constexpr std::chrono::milliseconds kLongestRaise(700);
// A GPU that load does not speed up is hot or shared, and is then left alone for a while.
constexpr std::chrono::seconds kAfterFailure(10);
constexpr uint32_t kLoadGroups = 2000;
constexpr uint32_t kNvidia = 0x10DE;

}  // namespace

Clocks::Clocks(const Gpu& gpu, const WordKernels& kernels, Queue& queue)
    : gpu_(gpu),
      kernels_(kernels),
      queue_(queue),
      sink_(gpu, 4, vk::BufferUsageFlagBits::eStorageBuffer),
      operands_(kernels, sink_, sink_, sink_) {
  StartRaising();
}

bool Clocks::Read(uint32_t load_groups) {
  Batch batch(queue_);
  const auto spin = [&](uint32_t groups) {
    kernels_.Record(batch, WordKernels::kSpin, operands_,
                    {.end_word = groups * WordKernels::kFewWordsPerGroup});
  };
  spin(load_groups);
  // Twice, since a stall is no slow clock.
  for (int i = 0; i < 2; ++i) batch.Time([] {}, [&] { spin(1); });
  batch.Flush();
  const float time_us = std::ranges::min(batch.times_us());
  fastest_us_ = std::min(fastest_us_, time_us);
  return time_us < kSlow * fastest_us_;
}

void Clocks::Raise() {
  const auto now = std::chrono::steady_clock::now;
  const std::lock_guard lock(mutex_);
  if (gpu_.is_cpu() || now() < next_reading_) return;
  bool at_speed = Read(0);
  if (!at_speed && gpu_.adapter().getProperties().vendorID == kNvidia) {
    // This driver raises the clocks for a new VkDevice, three times sooner than for a load.
    spare_device_ =
        std::async(std::launch::async, [this, used = std::move(spare_device_)]() mutable {
          used = {};
          const float priority = 1;
          const vk::DeviceQueueCreateInfo queue({}, gpu_.queue_family(), 1, &priority);
          return vk::raii::Device(gpu_.adapter(), vk::DeviceCreateInfo({}, queue));
        });
  }
  for (const Time end = now() + kLongestRaise; !at_speed && now() < end;) {
    at_speed = Read(kLoadGroups);
  }
  next_reading_ = now() + (at_speed ? kBetweenReadings : kAfterFailure);
}

void Clocks::StartRaising() {
  const std::lock_guard lock(background_mutex_);
  if (gpu_.is_cpu() || (background_.valid() && background_.wait_for(std::chrono::seconds(0)) !=
                                                   std::future_status::ready)) {
    return;
  }
  // An error stays in the future; the next use of the device meets its cause again.
  background_ = std::async(std::launch::async, [this] { Raise(); });
}

void Clocks::Rest() {
  const std::lock_guard lock(mutex_);
  spare_device_ = {};
}

}  // namespace wgtune::device
