#pragma once

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>

#include <atomic>

#include "kernel/status/errors.h"

namespace wgtune::service {

// Bounds the open streams of one kind, each of which holds a thread. Thread-safe.
class StreamLimit {
 public:
  StreamLimit(const char* kind, uint32_t limit) : kind_(kind), limit_(limit) {}

  uint32_t open() const { return open_; }

  // Calls `serve`, or is ResourceExhausted at once.
  absl::Status Serve(absl::FunctionRef<absl::Status()> serve) {
    const absl::Cleanup leave = [&] { --open_; };
    if (++open_ <= limit_) return serve();
    return Error(absl::StatusCode::kResourceExhausted,
                 "{} {} streams are open, which is the limit; close one", limit_, kind_);
  }

 private:
  const char* const kind_;
  const uint32_t limit_;
  std::atomic<uint32_t> open_ = 0;
};

}  // namespace wgtune::service
