#include "server/device/follow.h"

#include "server/device/timeline.h"
#include "server/device/timestamps.h"

namespace wgtune::device {
namespace {

// On Linux this is CLOCK_MONOTONIC.
using HostClock = std::chrono::steady_clock;

double MicrosecondsIn(HostClock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

// One moment on both clocks.
struct Calibration {
  uint64_t ticks = 0;
  HostClock::time_point host;
  HostClock::duration uncertainty = HostClock::duration::max();
};

bool CanCalibrate(const Gpu& gpu) {
  if (!gpu.features().HasExtension(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) return false;
  const std::vector<vk::TimeDomainEXT> domains = gpu.adapter().getCalibrateableTimeDomainsEXT();
  return std::ranges::count(domains, vk::TimeDomainEXT::eDevice) != 0 &&
         std::ranges::count(domains, vk::TimeDomainEXT::eClockMonotonic) != 0;
}

// The best of a few, since the thread may be interrupted during any one.
Calibration Calibrate(const Gpu& gpu) {
  const std::array<vk::CalibratedTimestampInfoEXT, 2> domains = {
      vk::TimeDomainEXT::eDevice, vk::TimeDomainEXT::eClockMonotonic};
  Calibration best;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const HostClock::time_point before = HostClock::now();
    const auto [stamps, deviation] = gpu.device().getCalibratedTimestampsEXT(domains);
    const HostClock::time_point after = HostClock::now();
    Calibration found = {stamps[0], HostClock::time_point(std::chrono::nanoseconds(stamps[1])),
                         std::chrono::nanoseconds(deviation)};
    // In a sandbox or a time namespace, the kernel driver's monotonic clock is not this process's.
    // The GPU's clock was still read during the call.
    if (found.host < before || found.host > after) {
      found.host = before + (after - before) / 2;
      found.uncertainty = std::max(found.uncertainty, (after - before) / 2);
    }
    if (found.uncertainty < best.uncertainty) best = found;
  }
  return best;
}

// Each timestamp is placed by the calibration next to it, so that the clocks cannot drift apart
// over a long kernel.
RunTimes::Placement Place(const Gpu& gpu, const Batch::Marks& marks, const Calibration& before,
                          const Calibration& after) {
  const auto offset = [&](const Calibration& from, uint64_t ticks) {
    const double period_ns = gpu.limits().timestampPeriod;
    const double ahead = ElapsedMicroseconds(from.ticks, ticks, gpu.timestamp_bits(), period_ns);
    const double behind = ElapsedMicroseconds(ticks, from.ticks, gpu.timestamp_bits(), period_ns);
    return MicrosecondsIn(from.host - marks.begun) + (ahead <= behind ? ahead : -behind);
  };
  return {.started = offset(before, marks.first_tick),
          .ended = offset(after, marks.last_tick),
          .uncertainty = MicrosecondsIn(std::max(before.uncertainty, after.uncertainty))};
}

}  // namespace

std::vector<v1::DispatchTimeline> FollowLaunches(Engine& engine, Workspace& workspace,
                                                 Examiner& examiner,
                                                 std::span<const Runnable* const> runnables,
                                                 uint32_t runs) {
  const Gpu& gpu = engine.gpu;
  const bool calibrated = CanCalibrate(gpu);
  std::vector<std::vector<RunTimes>> times(runnables.size());
  engine.clocks.Raise();
  Batch batch(engine.queue);
  for (uint32_t run = 0; run < runs; ++run) {
    for (size_t turn = 0; turn < runnables.size(); ++turn) {
      // Each goes first as often as the others.
      const size_t index = (run + turn) % runnables.size();
      examiner.Restore(batch);
      batch.Flush();
      const Calibration before = calibrated ? Calibrate(gpu) : Calibration();
      const Batch::Marks marks =
          batch.RunAlone([&] { workspace.Launch(batch, *runnables[index]); });
      RunTimes& took = times[index].emplace_back();
      if (calibrated) took.gpu = Place(gpu, marks, before, Calibrate(gpu));
      took.recorded = MicrosecondsIn(marks.recorded - marks.begun);
      took.submitted = MicrosecondsIn(marks.submitted - marks.begun);
      took.woken = MicrosecondsIn(marks.woken - marks.begun);
      took.execution = batch.times_us().back();
    }
  }
  std::vector<v1::DispatchTimeline> timelines;
  timelines.reserve(times.size());
  for (const std::vector<RunTimes>& each : times) timelines.push_back(TimelineOf(each));
  return timelines;
}

}  // namespace wgtune::device
