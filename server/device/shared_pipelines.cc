#include "server/device/shared_pipelines.h"

#include <algorithm>

#include "server/device/vulkan_status.h"

namespace wgtune::device {

absl::StatusOr<std::shared_ptr<const Pipelines>> SharedPipelines::Get(const Program& program,
                                                                      const v1::Launch& launch,
                                                                      const std::string& blob) {
  const std::string key = program.KeyOf(launch);
  std::unique_lock lock(mutex_);
  const auto [found, added] = entries_.try_emplace(key);
  if (added) found->second = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = found->second;
  entry->last_use = ++uses_;
  if (entries_.size() > kLimit) {
    entries_.erase(std::ranges::min_element(
        entries_, {}, [](const auto& each) { return each.second->last_use; }));
  }
  lock.unlock();

  std::call_once(entry->built,
                 [&] { entry->pipelines = Catching([&] { return program.Build(launch, blob); }); });
  if (!entry->pipelines.ok()) {
    lock.lock();
    entries_.erase(key);
  }
  return entry->pipelines;
}

uint32_t SharedPipelines::size() {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace wgtune::device
