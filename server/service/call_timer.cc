#include "server/service/call_timer.h"

#include <algorithm>

namespace wgtune::service {
namespace {

// A call that is over sooner costs nothing but its entry.
constexpr std::chrono::milliseconds kPatrolTick(200);
// A longer gap means that the daemon itself was stopped, perhaps with its worker.
constexpr absl::Duration kLongestCharge = absl::Seconds(3);

}  // namespace

CallTimer::Watch::Watch(CallTimer& timer, absl::Duration patience, uint64_t session)
    : timer_(timer), session_(session), left_(patience) {
  const std::scoped_lock lock(timer_.mutex_);
  timer_.watches_.insert(this);
  if (timer_.asleep_) timer_.changed_.notify_one();
}

CallTimer::Watch::~Watch() {
  const std::scoped_lock lock(timer_.mutex_);
  timer_.watches_.erase(this);
}

bool CallTimer::Watch::expired() const {
  const std::scoped_lock lock(timer_.mutex_);
  return left_ <= absl::ZeroDuration();
}

CallTimer::CallTimer(std::function<std::vector<uint64_t>()> waiting, std::function<void()> expire)
    : waiting_(std::move(waiting)),
      expire_(std::move(expire)),
      thread_([this](const std::stop_token& stop) { Patrol(stop); }) {}

void CallTimer::Patrol(const std::stop_token& stop) {
  const auto now = std::chrono::steady_clock::now;
  const auto is_due = [&](const Watch* watch) {
    return now() - watch->charged_until_ >= kPatrolTick / 2;
  };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    asleep_ = true;
    changed_.wait(lock, stop, [&] { return !watches_.empty(); });
    asleep_ = false;
    changed_.wait_for(lock, stop, kPatrolTick, [] { return false; });

    // What a call is doing at this moment stands for the whole tick.
    std::vector<uint64_t> waiting;
    if (std::ranges::any_of(watches_,
                            [&](Watch* watch) { return watch->session_ != 0 && is_due(watch); })) {
      lock.unlock();
      waiting = waiting_();
      lock.lock();
    }
    for (Watch* watch : watches_) {
      if (!is_due(watch)) continue;
      const absl::Duration tick = absl::FromChrono(now() - watch->charged_until_);
      watch->charged_until_ = now();
      if (std::ranges::count(waiting, watch->session_) != 0) continue;
      watch->left_ -= std::min(tick, kLongestCharge);
      if (watch->left_ <= absl::ZeroDuration()) expire_();
    }
  }
}

}  // namespace wgtune::service
