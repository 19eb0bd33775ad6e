#include "client/layer/capture/recorder.h"

#include "client/layer/commands.h"
#include "client/layer/exchange/archive.h"
#include "client/layer/hooks.h"
#include "client/layer/mission.h"

namespace wgtune::layer {
namespace {

// A program may exit as soon as it has seen its work end, so each way to see that collects.
template <auto wait, bool idles, typename Dispatchable, typename... Arguments>
VKAPI_ATTR VkResult VKAPI_CALL WaitThenCollect(Dispatchable handle, Arguments... arguments) {
  Device& device = DeviceOf(handle);
  const VkResult result = (device.next.*wait)(handle, arguments...);
  if (result == VK_SUCCESS) device.recorder.Collect(idles);
  return result;
}

#define WGTUNE_WAIT(name, idles) constexpr PFN_vk##name name = WaitThenCollect<&Next::name, idles>
WGTUNE_WAIT(DeviceWaitIdle, true);
WGTUNE_WAIT(QueueWaitIdle, false);
WGTUNE_WAIT(WaitForFences, false);
WGTUNE_WAIT(GetFenceStatus, false);
WGTUNE_WAIT(WaitSemaphores, false);
WGTUNE_WAIT(GetSemaphoreCounterValue, false);
#undef WGTUNE_WAIT

}  // namespace

void Captures::Include(const Captures& inner) {
  for (const auto& [number, count] : inner.runs) runs[number] += count;
  snapshots.insert(snapshots.end(), inner.snapshots.begin(), inner.snapshots.end());
}

std::shared_ptr<const PipelineFacts> Recorder::Intern(PipelineFacts facts) {
  std::string encoding;
  Encode(facts, encoding);
  const std::lock_guard lock(mutex_);
  auto& known = facts_[std::move(encoding)];
  if (!known) known = std::make_shared<const PipelineFacts>(std::move(facts));
  return known;
}

void Recorder::Note(CommandBuffer& buffer, const Triple& groups, const char* obstacle) {
  // More than one, since a program need not submit all that it records.
  constexpr int kMostSnapshots = 2;
  const Pipeline* pipeline = buffer.contents.pipeline.get();
  const auto facts = pipeline != nullptr ? pipeline->facts : Intern({.key = buffer.device.key});
  std::string why = pipeline != nullptr ? pipeline->obstacle : "it runs a shader object";
  if (why.empty()) why = buffer.device.obstacle;
  if (why.empty()) why = obstacle;

  std::unique_lock lock(mutex_);
  const auto key = std::tuple(facts.get(), groups, why);
  if (dispatches_.size() > kMostDistinctDispatches && !dispatches_.contains(key)) return;
  DistinctDispatch& dispatch = dispatches_.try_emplace(key, facts, groups).first->second;
  lock.unlock();

  if (dispatch.number() >= kMostDistinctDispatches) return;
  Captures& captures = buffer.contents.captures;
  const bool first = ++captures.runs[dispatch.number()] == 1;
  if (!why.empty()) dispatch.GiveUp(why);
  if (!first || dispatch.finished() || dispatch.snapshots >= kMostSnapshots) return;
  if (auto snapshot =
          Snapshot::Take(buffer.device, buffer.handle, dispatch,
                         TakeInventory(buffer.contents.bound, pipeline->used, dispatch.number()))) {
    captures.snapshots.push_back(std::move(snapshot));
  }
}

void Recorder::Submit(const Captures& captures) {
  Collect(/*idle=*/false);
  for (const auto& [number, count] : captures.runs) TheMission()->counters->runs[number] += count;
  for (const std::shared_ptr<Snapshot>& snapshot : captures.snapshots) {
    if (!snapshot->Submit()) continue;
    const std::lock_guard lock(mutex_);
    submitted_.push_back(snapshot);
  }
}

void Recorder::Collect(bool idle) {
  const std::lock_guard lock(mutex_);
  std::erase_if(submitted_, [&](const std::weak_ptr<Snapshot>& entry) {
    const std::shared_ptr<Snapshot> snapshot = entry.lock();
    return !snapshot || snapshot->Collect(idle);
  });
}

std::vector<Hook> WaitHooks() {
  return {WGTUNE_HOOK(DeviceWaitIdle), WGTUNE_HOOK(QueueWaitIdle),
          WGTUNE_HOOK(WaitForFences),  WGTUNE_HOOK(GetFenceStatus),
          WGTUNE_HOOK(WaitSemaphores), WGTUNE_HOOK(GetSemaphoreCounterValue)};
}

}  // namespace wgtune::layer
