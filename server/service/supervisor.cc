#include "server/service/supervisor.h"

#include <spdlog/spdlog.h>

namespace wgtune::service {
namespace {

// A worker that dies younger is replaced only on demand, so a broken driver causes no loop.
constexpr absl::Duration kHealthyLife = absl::Seconds(1);
// How long "there is no device" stands before a new worker looks again.
constexpr absl::Duration kNoDeviceLife = absl::Seconds(10);

absl::Status Stopping() { return absl::UnavailableError("the daemon is stopping"); }

absl::StatusOr<std::shared_ptr<const Devices>> DevicesOf(WorkerProcess& process) {
  ASSIGN_OR_RETURN(const worker::DescribeReply reply, process.Call(&WorkerStub::Describe, {}));
  auto devices = std::make_shared<Devices>();
  *devices->all.mutable_devices() = reply.devices();
  for (const v1::Device& device : reply.devices()) {
    if (device.selected()) devices->selected = device;
  }
  spdlog::info("worker {} has opened {}", process.pid(), devices->selected.name());
  if (reply.devices(0).type() == v1::Device::CPU) {
    spdlog::warn("Vulkan offers no GPU, so kernels are tuned for the CPU");
  }
  return devices;
}

}  // namespace

Supervisor::Supervisor(absl::Duration call_timeout, uint32_t device)
    : call_timeout_(call_timeout), device_(device), thread_([this] { Supervise(); }) {}

Supervisor::~Supervisor() { Stop(); }

void Supervisor::Supervise() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return wanted_ || stopping_; });
    if (stopping_) return;
    const auto process = process_ = WorkerProcess::Spawn(call_timeout_, device_);
    wanted_ = false;
    ++started_;
    changed_.notify_all();

    lock.unlock();
    auto devices = process.ok() ? DevicesOf(**process) : process.status();
    lock.lock();
    if (!devices.ok() && !stopping_) spdlog::warn("{}", MessageOf(devices.status()));
    devices_ = std::move(devices);
    described_ = started_;
    described_at_ = absl::Now();
    changed_.notify_all();
    if (!process.ok()) continue;

    lock.unlock();
    const std::string cause = (*process)->Reap();
    lock.lock();
    if (!stopping_) spdlog::warn("worker {} has ended: {}", (*process)->pid(), cause);
    wanted_ |= devices_.ok() && absl::Now() - described_at_ > kHealthyLife;
  }
}

absl::StatusOr<std::shared_ptr<WorkerProcess>> Supervisor::Live(
    std::unique_lock<std::mutex>& lock) {
  if (!process_.ok() || (*process_)->lost()) {
    wanted_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&, lost = started_] { return started_ != lost || stopping_; });
  }
  if (stopping_) return Stopping();
  return process_;
}

absl::StatusOr<std::shared_ptr<WorkerProcess>> Supervisor::Any() {
  std::unique_lock lock(mutex_);
  return Live(lock);
}

absl::StatusOr<ReadyWorker> Supervisor::Ready() {
  std::unique_lock lock(mutex_);
  if (described_ == started_ && process_.ok() && !devices_.ok() &&
      absl::Now() - described_at_ > kNoDeviceLife) {
    (*process_)->Kill();
  }
  for (int attempt = 1; attempt <= 3; ++attempt) {
    ASSIGN_OR_RETURN(auto process, Live(lock));
    changed_.wait(lock, [&, awaited = started_] { return described_ >= awaited || stopping_; });
    if (stopping_) return Stopping();
    if (process->lost() && !absl::IsDeadlineExceeded(devices_.status())) continue;
    if (!devices_.ok()) return devices_.status();
    return ReadyWorker{std::move(process), *devices_, nullptr};
  }
  return absl::FailedPreconditionError(
      "the Vulkan driver crashes as the device is opened; see whether vulkaninfo runs");
}

absl::StatusOr<std::shared_ptr<const Devices>> Supervisor::Known(absl::Duration wait) {
  std::unique_lock lock(mutex_);
  if (described_ == 0) {
    changed_.wait_for(lock, absl::ToChronoSeconds(std::min(wait, call_timeout_ + absl::Seconds(1))),
                      [&] { return described_ > 0 || stopping_; });
  }
  if (described_ == 0) return absl::UnavailableError("the device is still being opened");
  return devices_;
}

absl::Status Supervisor::RepeatedCrash() {
  return absl::InternalError(
      "the device worker crashed on this request twice; check the module with spirv-val");
}

uint32_t Supervisor::restarts() const {
  const std::lock_guard lock(mutex_);
  return std::max(started_, 1U) - 1;
}

void Supervisor::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  if (process_.ok()) (*process_)->Kill();
  changed_.notify_all();
}

}  // namespace wgtune::service
