#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "wgtune/worker/worker.pb.h"

namespace wgtune::device {

// The calls of worker.proto on one Vulkan device, apart from how they arrive. Thread-safe.
class DeviceWorker {
 public:
  // Opens the device, of which 0 is the best, in the background; calls that need it wait.
  explicit DeviceWorker(uint32_t device);
  ~DeviceWorker();

  absl::StatusOr<worker::DescribeReply> Describe(const worker::Empty& request);
  absl::StatusOr<worker::Empty> Wake(const worker::Empty& request);
  absl::StatusOr<worker::Blob> BuildBlob(const worker::BuildBlobRequest& request);
  absl::StatusOr<worker::Session> Open(const worker::OpenRequest& request);
  absl::StatusOr<worker::Empty> Supply(const worker::SupplyRequest& request);
  absl::StatusOr<worker::Empty> Close(const worker::Session& request);
  absl::StatusOr<worker::CompileReply> Compile(const worker::CompileRequest& request);
  absl::StatusOr<worker::ReferenceReply> MakeReference(const worker::VariantRequest& request);
  absl::StatusOr<worker::MeasureReply> Measure(const worker::MeasureRequest& request);
  absl::StatusOr<worker::Blob> GetBlob(const worker::VariantRequest& request);
  absl::StatusOr<worker::FollowReply> Follow(const worker::FollowRequest& request);
  absl::StatusOr<worker::RunReply> Run(const worker::RunRequest& request);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wgtune::device
