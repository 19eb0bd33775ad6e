#pragma once

#include <absl/status/status.h>

#include "server/service/settings.h"

namespace wgtune::service {

// Serves until SIGTERM, SIGINT or the idle time, and leaves unfinished jobs to the next start.
// Empty paths stand for the user's. Call it before the process has a second thread.
absl::Status RunDaemon(Settings settings);

}  // namespace wgtune::service
