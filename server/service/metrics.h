#pragma once

#include <memory>

#include "server/service/parts.h"

namespace wgtune::service {

// Serves /metrics to Prometheus for as long as the result lives; null if the settings name no
// address. All is read when it is scraped, and nothing names a user, a job or a kernel.
absl::StatusOr<std::shared_ptr<void>> ServeMetrics(Parts& parts);

}  // namespace wgtune::service
