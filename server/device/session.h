#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>

#include "server/device/examiner.h"
#include "server/device/logical_device.h"
#include "server/device/variants.h"

namespace wgtune::device {

// All that the worker holds for one job or one dispatch stream. The methods are the calls of
// worker.proto, to be made one at a time.
class Session {
 public:
  // `pool` must outlive it.
  static absl::StatusOr<std::unique_ptr<Session>> Open(const std::shared_ptr<LogicalDevice>& device,
                                                       CompilePool& pool,
                                                       const worker::OpenRequest& request);

  ~Session();

  absl::Status Supply(const worker::SupplyRequest& request);
  worker::CompileReply Compile(const worker::CompileRequest& request);
  absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id);
  absl::StatusOr<worker::MeasureReply> Measure(const worker::MeasureRequest& request);
  absl::StatusOr<worker::Blob> GetBlob(uint32_t id);
  absl::StatusOr<worker::FollowReply> Follow(const worker::FollowRequest& request);
  absl::StatusOr<worker::RunReply> Run(const worker::RunRequest& request);

 private:
  Session(std::shared_ptr<LogicalDevice> device, CompilePool& pool,
          std::shared_ptr<const Program> program, worker::Workload workload);

  // Puts the workload on the device, unless it is there.
  absl::Status Load();
  absl::StatusOr<Memory*> MemoryHolding(uint32_t index, uint64_t offset, uint64_t size);

  std::shared_ptr<LogicalDevice> device_;
  Engine& engine_;
  std::shared_ptr<const Program> program_;
  worker::Workload workload_;
  Variants variants_;
  Uploads uploads_;
  std::optional<Workspace> workspace_;
  std::optional<Examiner> examiner_;
  bool has_run_ = false;
};

}  // namespace wgtune::device
