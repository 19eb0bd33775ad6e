#include "server/service/worker_pool.h"

#include <unistd.h>

#include "server/service/device_choice.h"

namespace wgtune::service {
namespace {

uint32_t PipelinesBuiltBy(const std::vector<std::shared_ptr<Supervisor>>& supervisors) {
  uint32_t total = 0;
  for (const auto& supervisor : supervisors) {
    if (!supervisor->Known(absl::ZeroDuration()).ok()) continue;
    const auto process = supervisor->Any();
    if (process.ok()) total += (*process)->Counters().pipelines_built();
  }
  return total;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Supervisor>> WorkerPool::Get(uint32_t device, uint32_t user) {
  if (device == 0 && user == geteuid()) {
    return std::shared_ptr<Supervisor>(std::shared_ptr<void>(), &own_);
  }
  const std::scoped_lock lock(mutex_);
  if (stopping_) return absl::UnavailableError("the daemon is stopping");
  Member& member = members_[{device, user}];
  if (!member.supervisor) {
    member.supervisor = std::make_shared<Supervisor>(own_.call_timeout(), device);
    changed_.notify_all();
  }
  member.used = absl::Now();
  return member.supervisor;
}

absl::StatusOr<ReadyWorker> WorkerPool::Ready(uint32_t device, uint32_t user) {
  ASSIGN_OR_RETURN(auto supervisor, Get(device, user));
  ASSIGN_OR_RETURN(ReadyWorker worker, supervisor->Ready());
  worker.lease = std::move(supervisor);
  return worker;
}

absl::StatusOr<ReadyWorker> WorkerPool::Ready(const std::string& device, uint32_t user) {
  if (device.empty()) return Ready(0, user);
  ASSIGN_OR_RETURN(const ReadyWorker own, own_.Ready());
  ASSIGN_OR_RETURN(const uint32_t place, ChooseDevice(own.devices->all, device));
  return Ready(place, user);
}

uint32_t WorkerPool::restarts() {
  const std::scoped_lock lock(mutex_);
  uint32_t total = own_.restarts() + ended_restarts_;
  for (const auto& [key, member] : members_) total += member.supervisor->restarts();
  return total;
}

uint32_t WorkerPool::PipelinesBuiltByOthers() {
  std::vector<std::shared_ptr<Supervisor>> supervisors;
  std::unique_lock lock(mutex_);
  supervisors.reserve(members_.size());
  for (const auto& [key, member] : members_) supervisors.push_back(member.supervisor);
  const uint32_t ended = ended_pipelines_;
  lock.unlock();
  return ended + PipelinesBuiltBy(supervisors);
}

void WorkerPool::Stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  own_.Stop();
  for (const auto& [key, member] : members_) member.supervisor->Stop();
}

void WorkerPool::EndIdleWorkers(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    changed_.wait(lock, stop, [&] { return !members_.empty(); });
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(idle_life_ / 4), [] { return false; });
    std::vector<std::shared_ptr<Supervisor>> ended;
    for (auto& [key, member] : members_) {
      if (member.supervisor.use_count() > 1) member.used = absl::Now();
      if (absl::Now() - member.used < idle_life_) continue;
      ended_restarts_ += member.supervisor->restarts();
      ended.push_back(std::move(member.supervisor));
    }
    std::erase_if(members_, [](const auto& entry) { return !entry.second.supervisor; });
    // A driver can take seconds to let go of its process.
    lock.unlock();
    const uint32_t built = PipelinesBuiltBy(ended);
    ended.clear();
    lock.lock();
    ended_pipelines_ += built;
  }
}

}  // namespace wgtune::service
