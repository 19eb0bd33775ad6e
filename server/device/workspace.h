#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "kernel/launch/dims.h"
#include "server/device/descriptors.h"
#include "server/device/program.h"

namespace wgtune::device {

// The content of uploads, by SHA-256.
using Uploads = std::map<std::string, std::string>;

// A variant with its pipelines.
struct Runnable {
  worker::Variant variant;
  std::shared_ptr<const Pipelines> pipelines;
};

// A workload on the device, ready for any of its variants to run on.
class Workspace {
 public:
  static absl::Status CheckSupported(const Gpu& gpu, const worker::Workload& workload);

  // Allocates the memories and gives them their contents. All arguments but `uploads` must
  // outlive it.
  Workspace(Engine& engine, const Layout& layout, const worker::Workload& workload,
            const Uploads& uploads);

  const worker::Workload& workload() const { return workload_; }
  std::deque<Memory>& memories() { return memories_; }

  // Changes push constants for every later run.
  void Push(const v1::Patch& patch);

  // Binds each pipeline to a dispatch of no groups. Some drivers only compile then.
  void Prime(Batch& batch, const Runnable& runnable);
  // Records one timed launch and a barrier. A `slice` replaces it with that many groups of its
  // first region.
  void Launch(Batch& batch, const Runnable& runnable, std::optional<Dims> slice = std::nullopt);

 private:
  void Update(Batch& batch, const Runnable& runnable);
  void BindRegion(Batch& batch, const Runnable& runnable, int region) const;

  const Layout& layout_;
  const worker::Workload& workload_;
  std::string push_;
  std::deque<Memory> memories_;
  std::optional<Descriptors> descriptors_;
};

}  // namespace wgtune::device
