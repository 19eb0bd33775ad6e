#pragma once

#include <memory>
#include <string>

#include "client/layer/exchange/counters.h"
#include "client/layer/exchange/messages.h"

namespace wgtune::layer {

// What this process was started for, by `wgtune record` or `wgtune exec`.
struct Mission {
  // Ends in a slash.
  std::string folder;
  Orders orders;
  std::shared_ptr<SharedCounters> counters;

  bool captures() const { return orders.capture_bytes != 0; }
  // 0 for a format that a job cannot name.
  uint32_t TexelBytes(uint32_t format) const;
};

// Null if neither started it. Only hooks that are handed out when there is one may assume it.
const Mission* TheMission();

}  // namespace wgtune::layer
