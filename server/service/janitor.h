#pragma once

#include "server/service/kernel_catalog.h"
#include "server/service/settings.h"
#include "server/service/task_queue.h"
#include "storage/store.h"

namespace wgtune::service {

// Keeps the store within its limits, in the background and in short transactions. Thread-safe.
class Janitor {
 public:
  Janitor(const Settings& settings, storage::Store& store, KernelCatalog& kernels);

  // Call after adding to the store.
  void Wake();

 private:
  absl::Status Sweep();
  absl::StatusOr<bool> EvictSome();

  const Settings& settings_;
  storage::Store& store_;
  KernelCatalog& kernels_;
  TaskQueue tasks_{"eviction"};
};

}  // namespace wgtune::service
