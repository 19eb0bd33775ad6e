#pragma once

#include <atomic>
#include <mutex>

#include "server/service/admission.h"
#include "server/service/blob_cache.h"
#include "server/service/dispatch_log.h"
#include "server/service/janitor.h"
#include "server/service/job_queue.h"
#include "server/service/kernel_catalog.h"
#include "server/service/look_up_cache.h"
#include "server/service/pin_feed.h"
#include "server/service/pin_finder.h"
#include "server/service/retuner.h"
#include "server/service/settings.h"
#include "server/service/stream_limit.h"
#include "server/service/worker_pool.h"

namespace wgtune::service {

// All that RPC handlers use, wired together. Each part uses only those before it.
struct Parts {
  const Settings& settings;
  storage::Store& store;
  // The daemon's own worker, on the first device. It also parses modules and lists the devices.
  Supervisor& supervisor;

  WorkerPool workers{supervisor, absl::Seconds(settings.worker_idle_s)};
  PinFeed feed{};
  KernelCatalog kernels{store, supervisor};
  Janitor janitor{settings, store, kernels};
  JobQueue queue{store, feed};
  Admission admission{store, supervisor, kernels, queue};
  Retuner retuner{store, admission, feed};
  PinFinder finder{store, supervisor, kernels, retuner};
  LookUpCache look_ups{supervisor, feed, finder};
  BlobCache blobs{store, supervisor, workers, feed, janitor};
  DispatchLog dispatch_log{store, janitor};

  // Submits that were answered from the store, and those that became jobs.
  HitCounter stored_results{};
  const absl::Time started = absl::Now();
  StreamLimit dispatch_streams{"Dispatch", 256};
  StreamLimit job_watches{"Watch", 1024};
  StreamLimit pin_watches{"WatchPins", 2048};
  // Held by the Explain call whose buffers are on the device.
  std::mutex explaining{};
};

}  // namespace wgtune::service
