#include "client/layer/capture/snapshot.h"

#include <cerrno>
#include <system_error>

#include "client/layer/exchange/archive.h"
#include "client/layer/mission.h"

namespace wgtune::layer {

DistinctDispatch::DistinctDispatch(std::shared_ptr<const PipelineFacts> facts, const Triple& groups)
    : facts_(std::move(facts)),
      groups_(groups),
      number_(TheMission()->counters->numbers++),
      finished_(number_ >= kMostDistinctDispatches) {
  if (!finished_) Save("the program ended before its buffers could be read back");
}

bool DistinctDispatch::Save(const std::string& obstacle, const Inventory& inventory) const {
  return SaveMessage(
      TheMission()->folder + DispatchFile(number_),
      CapturedDispatch{*facts_, groups_, obstacle, inventory.push, inventory.descriptors});
}

bool DistinctDispatch::Finish(const Inventory& inventory, const Staging& staging) {
  if (finished_.exchange(true)) return false;
  for (const Inventory::Copy& copy : inventory.copies) {
    if (!WritePrivateFile(TheMission()->folder + copy.descriptor.file, staging.Contents(copy))) {
      Save("its buffers could not be written: " + std::generic_category().message(errno));
      return false;
    }
  }
  return Save("", inventory);
}

void DistinctDispatch::GiveUp(const std::string& obstacle) {
  if (!finished_.exchange(true)) Save(obstacle);
}

std::shared_ptr<Snapshot> Snapshot::Take(const Device& device, VkCommandBuffer commands,
                                         DistinctDispatch& dispatch, Inventory inventory) {
  const Mission& mission = *TheMission();
  std::unique_ptr<Staging> staging;
  std::string obstacle = inventory.obstacle;
  const uint64_t reserved = mission.counters->captured_bytes += inventory.staged_bytes;
  if (reserved > mission.orders.capture_bytes) {
    obstacle = "its " + std::to_string(inventory.staged_bytes) +
               " bytes would pass the limit of the capture; raise --max-capture";
  } else if (obstacle.empty()) {
    staging = Staging::Make(device, inventory.staged_bytes);
    obstacle = "the device has no memory left for a copy of its buffers";
  }
  if (!staging) {
    mission.counters->captured_bytes -= inventory.staged_bytes;
    // An earlier snapshot may yet succeed.
    if (dispatch.snapshots == 0) dispatch.GiveUp(obstacle);
    return nullptr;
  }
  staging->Record(commands, inventory);
  return std::make_shared<Snapshot>(dispatch, std::move(inventory), std::move(staging));
}

Snapshot::Snapshot(DistinctDispatch& dispatch, Inventory inventory,
                   std::unique_ptr<Staging> staging)
    : dispatch_(dispatch), inventory_(std::move(inventory)), staging_(std::move(staging)) {
  ++dispatch_.snapshots;
}

Snapshot::~Snapshot() {
  Collect(/*idle=*/true);
  if (!written_) TheMission()->counters->captured_bytes -= inventory_.staged_bytes;
  --dispatch_.snapshots;
}

bool Snapshot::Submit() {
  const std::lock_guard lock(mutex_);
  return ++submits_ == 1;
}

bool Snapshot::Collect(bool idle) {
  const std::lock_guard lock(mutex_);
  // A second submit could be writing over the copies of the first.
  if (!dispatch_.finished() && (idle || submits_ == 1) && staging_->Filled()) {
    written_ = dispatch_.Finish(inventory_, *staging_);
  }
  return dispatch_.finished();
}

}  // namespace wgtune::layer
