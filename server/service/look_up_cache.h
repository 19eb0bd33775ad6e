#pragma once

#include <memory>
#include <string>

#include "server/service/hit_counter.h"
#include "server/service/pin_feed.h"
#include "server/service/pin_finder.h"
#include "server/service/recent_map.h"

namespace wgtune::service {

// Answers a look-up that has found its pin before without the store, until any pin changes.
// Thread-safe.
class LookUpCache {
 public:
  LookUpCache(Supervisor& supervisor, PinFeed& feed, PinFinder& finder)
      : supervisor_(supervisor), feed_(feed), finder_(finder) {}

  absl::Status LookUp(const v1::LookUpRequest& request, v1::LookUpReply& reply);

  size_t size() const { return recent_.size(); }
  size_t limit() const { return recent_.limit(); }
  const HitCounter& hits() const { return hits_; }

 private:
  struct Entry {
    uint64_t generation = 0;
    // The daemon's, for a request that names no device. A new worker may have a new driver.
    std::shared_ptr<const Devices> devices;
    std::string reply;
  };

  Supervisor& supervisor_;
  PinFeed& feed_;
  PinFinder& finder_;
  HitCounter hits_;
  RecentMap<Entry> recent_{8192};
};

}  // namespace wgtune::service
