#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "server/service/worker_process.h"
#include "wgtune/v1/tuner.pb.h"

namespace wgtune::service {

// What a worker found when it opened its device.
struct Devices {
  v1::Device selected;
  // The selected one included.
  v1::ListDevicesReply all;
};

class Supervisor;

struct ReadyWorker {
  std::shared_ptr<WorkerProcess> process;
  std::shared_ptr<const Devices> devices;
  // Keeps a pool from ending the worker as idle.
  std::shared_ptr<Supervisor> lease;
};

// Keeps one device worker alive, from construction until Stop. Thread-safe.
class Supervisor {
 public:
  // `device` is a place in the list of devices, which is best first.
  explicit Supervisor(absl::Duration call_timeout, uint32_t device = 0);
  ~Supervisor();

  absl::Duration call_timeout() const { return call_timeout_; }

  // The worker, whose device may be absent or still opening.
  absl::StatusOr<std::shared_ptr<WorkerProcess>> Any();
  // The worker, once its device is open. FailedPrecondition, with the cause, if there is none.
  absl::StatusOr<ReadyWorker> Ready();
  // What the latest worker to have looked found. It waits only for the first, and at most `wait`.
  absl::StatusOr<std::shared_ptr<const Devices>> Known(
      absl::Duration wait = absl::InfiniteDuration());

  // A call that keeps nothing in the worker, and so can be repeated on the next if this one dies.
  template <typename Method, typename Request>
  auto Call(Method method, const Request& request) {
    using Result = decltype(std::declval<WorkerProcess>().Call(method, request));
    for (int attempt = 1;; ++attempt) {
      const auto process = Any();
      if (!process.ok()) return Result(process.status());
      Result result = (*process)->Call(method, request);
      if (!absl::IsUnavailable(result.status())) return result;
      if (attempt == 2) return Result(RepeatedCrash());
    }
  }

  uint32_t restarts() const;

  // Kills the worker. Every call, waiting or later, fails.
  void Stop();

 private:
  static absl::Status RepeatedCrash();

  void Supervise();
  absl::StatusOr<std::shared_ptr<WorkerProcess>> Live(std::unique_lock<std::mutex>& lock);

  const absl::Duration call_timeout_;
  const uint32_t device_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  bool wanted_ = true;
  // Workers are numbered from 1. These are the latest, and the latest that has looked for devices.
  uint32_t started_ = 0;
  uint32_t described_ = 0;
  absl::StatusOr<std::shared_ptr<WorkerProcess>> process_;
  absl::StatusOr<std::shared_ptr<const Devices>> devices_;
  absl::Time described_at_;
  std::jthread thread_;
};

}  // namespace wgtune::service
