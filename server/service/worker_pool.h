#pragma once

#include <map>
#include <memory>

#include "server/service/supervisor.h"

namespace wgtune::service {

// A worker for each device and user, since only the walls of a process keep one user's kernel from
// another's inputs and leftover device memory. Each is started when it is first needed, and ended
// once it has long been idle. Thread-safe.
class WorkerPool {
 public:
  // `own` serves the daemon's own user on the first device, and is never ended for being idle.
  WorkerPool(Supervisor& own, absl::Duration idle_life) : own_(own), idle_life_(idle_life) {}

  // `device` is a place in the list of devices. The worker is not idle while the result is held.
  absl::StatusOr<std::shared_ptr<Supervisor>> Get(uint32_t device, uint32_t user);
  absl::StatusOr<ReadyWorker> Ready(uint32_t device, uint32_t user);
  // The same for a device as a request names it.
  absl::StatusOr<ReadyWorker> Ready(const std::string& device, uint32_t user);

  // Of all workers, ended ones too.
  uint32_t restarts();
  // By all workers but the daemon's own, ended ones too.
  uint32_t PipelinesBuiltByOthers();

  // Kills every worker. Every call, waiting or later, fails.
  void Stop();

 private:
  struct Member {
    std::shared_ptr<Supervisor> supervisor;
    absl::Time used;
  };

  void EndIdleWorkers(const std::stop_token& stop);

  Supervisor& own_;
  const absl::Duration idle_life_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool stopping_ = false;
  uint32_t ended_restarts_ = 0;
  uint32_t ended_pipelines_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Member> members_;
  std::jthread thread_{[this](const std::stop_token& stop) { EndIdleWorkers(stop); }};
};

}  // namespace wgtune::service
