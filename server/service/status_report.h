#pragma once

#include "server/service/parts.h"

namespace wgtune::service {

// Takes the same time whatever the store holds.
absl::StatusOr<v1::DaemonStatus> ReportStatus(Parts& parts);

}  // namespace wgtune::service
