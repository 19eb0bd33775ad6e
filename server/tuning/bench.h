#pragma once

#include <absl/status/statusor.h>

#include "wgtune/worker/worker.pb.h"

namespace wgtune::tuning {

// One open session of the device worker, with its inputs supplied. Each call is the one of
// worker.proto with the same name; the implementation fills in the session.
class Bench {
 public:
  virtual ~Bench() = default;

  virtual absl::StatusOr<worker::CompileReply> Compile(worker::CompileRequest request) = 0;
  virtual absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id) = 0;
  virtual absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request) = 0;
  virtual absl::StatusOr<worker::Blob> GetBlob(uint32_t id) = 0;
};

}  // namespace wgtune::tuning
