#include "server/service/stream_limit.h"

#include <absl/cleanup/cleanup.h>

#include "kernel/status/errors.h"

namespace wgtune::service {

uint32_t StreamLimit::open() const {
  const std::scoped_lock lock(mutex_);
  uint32_t total = 0;
  for (const auto& [uid, count] : open_by_uid_) total += count;
  return total;
}

absl::Status StreamLimit::Serve(uint32_t uid, absl::FunctionRef<absl::Status()> serve) {
  {
    const std::scoped_lock lock(mutex_);
    uint32_t& count = open_by_uid_[uid];
    if (count == limit_) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "you have {} {} streams open, which is the limit; close one", limit_, kind_);
    }
    ++count;
  }
  const absl::Cleanup leave = [&] {
    const std::scoped_lock lock(mutex_);
    if (--open_by_uid_[uid] == 0) open_by_uid_.erase(uid);
  };
  return serve();
}

}  // namespace wgtune::service
