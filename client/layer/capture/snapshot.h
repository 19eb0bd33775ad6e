#pragma once

#include <atomic>
#include <mutex>

#include "client/layer/capture/staging.h"

namespace wgtune::layer {

// One pipeline with one set of group counts, however often it is recorded. Thread-safe.
class DistinctDispatch {
 public:
  // Takes the next number of the run, and writes a file that says that there are no contents yet.
  DistinctDispatch(std::shared_ptr<const PipelineFacts> facts, const Triple& groups);

  uint64_t number() const { return number_; }
  // Whether its file is final.
  bool finished() const { return finished_; }
  // Only the first call of either counts. Returns whether the contents were written.
  bool Finish(const Inventory& inventory, const Staging& staging);
  void GiveUp(const std::string& obstacle);

  // How many snapshots of it exist.
  std::atomic<int> snapshots = 0;

 private:
  bool Save(const std::string& obstacle, const Inventory& inventory = {}) const;

  const std::shared_ptr<const PipelineFacts> facts_;
  const Triple groups_;
  const uint64_t number_;
  std::atomic<bool> finished_;
};

// The copies that one command buffer makes for one dispatch. It lives as long as they could run,
// and holds their share of the run's size limit. Thread-safe.
class Snapshot {
 public:
  // Records the copies. If it cannot, it tells `dispatch` why and returns null.
  static std::shared_ptr<Snapshot> Take(const Device& device, VkCommandBuffer commands,
                                        DistinctDispatch& dispatch, Inventory inventory);

  Snapshot(DistinctDispatch& dispatch, Inventory inventory, std::unique_ptr<Staging> staging);
  ~Snapshot();

  // Call before each submit. Returns whether it is the first.
  bool Submit();
  // Writes the contents out if they are there; `idle` says that the copies are not running.
  // Returns whether there is nothing left to wait for.
  bool Collect(bool idle);

 private:
  DistinctDispatch& dispatch_;
  const Inventory inventory_;
  const std::unique_ptr<Staging> staging_;
  std::mutex mutex_;
  uint64_t submits_ = 0;
  bool written_ = false;
};

}  // namespace wgtune::layer
