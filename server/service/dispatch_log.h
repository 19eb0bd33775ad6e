#pragma once

#include <mutex>
#include <vector>

#include "server/service/janitor.h"
#include "server/service/task_queue.h"
#include "storage/pin_history.h"

namespace wgtune::service {

// Collects the timings of dispatches, and stores them in batches on another thread. Thread-safe.
class DispatchLog {
 public:
  DispatchLog(storage::Store& store, Janitor& janitor) : store_(store), janitor_(janitor) {}

  void Record(storage::DispatchTiming timing);
  // Stores all that has been recorded.
  absl::Status Flush();

 private:
  storage::Store& store_;
  Janitor& janitor_;
  // Keeps batches in order.
  std::mutex flushing_;
  std::mutex mutex_;
  std::vector<storage::DispatchTiming> pending_;
  TaskQueue tasks_{"storing timings"};
};

}  // namespace wgtune::service
