#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <map>
#include <mutex>

namespace wgtune::service {

// Bounds the open streams of one kind, each of which holds a thread. The limit is each user's own,
// so that one cannot lock the others out. Thread-safe.
class StreamLimit {
 public:
  StreamLimit(const char* kind, uint32_t limit) : kind_(kind), limit_(limit) {}

  // Of all users.
  uint32_t open() const;

  // Calls `serve`, or is ResourceExhausted at once.
  absl::Status Serve(uint32_t uid, absl::FunctionRef<absl::Status()> serve);

 private:
  const char* const kind_;
  const uint32_t limit_;
  mutable std::mutex mutex_;
  std::map<uint32_t, uint32_t> open_by_uid_;
};

}  // namespace wgtune::service
