#include "server/service/pin_feed.h"

namespace wgtune::service {
namespace {

// A follower that is further behind is told that anything may have changed.
constexpr size_t kRememberedChanges = 64;

}  // namespace

void PinFeed::Publish(const std::string& module_sha256) {
  const std::lock_guard lock(mutex_);
  latest_.push_back(module_sha256);
  if (latest_.size() > kRememberedChanges) latest_.pop_front();
  ++generation_;
  changed_.notify_all();
}

void PinFeed::Follow(absl::FunctionRef<bool(const v1::PinChange&)> send,
                     absl::FunctionRef<bool()> gone) {
  uint64_t sent = generation_;
  v1::PinChange change;
  while (send(change)) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return generation_ != sent || stopping_ || gone(); });
    const uint64_t behind = generation_ - sent;
    if (behind == 0) return;
    const bool remembered = behind <= latest_.size();
    change.set_module_sha256(remembered ? latest_[latest_.size() - behind] : "");
    sent += remembered ? 1 : behind;
  }
}

void PinFeed::Nudge() { changed_.notify_all(); }

void PinFeed::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

}  // namespace wgtune::service
