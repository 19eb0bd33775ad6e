#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "wgtune/v1/tuner.pb.h"

namespace wgtune::service {

// Tells followers that pins have changed. A slow one holds nobody up. Thread-safe.
class PinFeed {
 public:
  // Call once the change is in the store. An empty module means any.
  void Publish(const std::string& module_sha256);
  // Grows with each change.
  uint64_t generation() const { return generation_; }

  // Sends "any module" at once, and then each change, until `send` fails, `gone` holds or Stop.
  void Follow(absl::FunctionRef<bool(const v1::PinChange&)> send, absl::FunctionRef<bool()> gone);
  // Has followers ask `gone` again. gRPC cannot wake a thread whose client has left, so this stands
  // in for a timer: call it when one may have.
  void Nudge();
  void Stop();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> generation_ = 0;
  // The modules of the latest generations, oldest first.
  std::deque<std::string> latest_;
  bool stopping_ = false;
};

}  // namespace wgtune::service
