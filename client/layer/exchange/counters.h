#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace wgtune::layer {

inline constexpr uint64_t kMostDistinctDispatches = 4096;

// Lives in a mapped file, so that it adds up over a program's processes and outlasts a crash.
struct SharedCounters {
  std::atomic<uint64_t> devices;
  // Dispatches count when they are submitted, as often as they are.
  std::atomic<uint64_t> dispatches;
  std::atomic<uint64_t> changed;
  std::atomic<uint64_t> captured_bytes;
  // Numbers that have been given to distinct dispatches. It may pass the limit.
  std::atomic<uint64_t> numbers;
  std::atomic<uint64_t> runs[kMostDistinctDispatches];
};

// Maps a file of sizeof(SharedCounters) bytes; null if there is none.
std::shared_ptr<SharedCounters> MapCounters(const std::string& path);

}  // namespace wgtune::layer
