#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "client/layer/capture/snapshot.h"

namespace wgtune::layer {

struct CommandBuffer;

// What a command buffer adds to the capture each time it is submitted.
struct Captures {
  // Adds those of a secondary command buffer.
  void Include(const Captures& inner);

  // By the number of the distinct dispatch.
  std::map<uint64_t, uint64_t> runs;
  std::vector<std::shared_ptr<Snapshot>> snapshots;
};

// Captures each distinct dispatch of one device once, and counts its runs. Thread-safe.
class Recorder {
 public:
  // The one copy of these facts.
  std::shared_ptr<const PipelineFacts> Intern(PipelineFacts facts);
  // Call before a dispatch is recorded. An `obstacle` that is not empty rules its capture out.
  void Note(CommandBuffer& buffer, const Triple& groups, const char* obstacle);
  // Call before a command buffer is submitted.
  void Submit(const Captures& captures);
  // Writes out the snapshots that have been filled. `idle` says that the device runs nothing.
  void Collect(bool idle);

 private:
  std::mutex mutex_;
  // By their encoding.
  std::map<std::string, std::shared_ptr<const PipelineFacts>> facts_;
  // By facts, group counts and obstacle.
  std::map<std::tuple<const PipelineFacts*, Triple, std::string>, DistinctDispatch> dispatches_;
  std::vector<std::weak_ptr<Snapshot>> submitted_;
};

}  // namespace wgtune::layer
