#pragma once

#include <atomic>
#include <cstdint>

namespace wgtune::service {

// How often a cache has had what was asked for, and how often not. Thread-safe.
struct HitCounter {
  void Count(bool hit) { ++(hit ? hits : misses); }

  std::atomic<uint64_t> hits = 0;
  std::atomic<uint64_t> misses = 0;
};

}  // namespace wgtune::service
