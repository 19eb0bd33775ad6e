#pragma once

#include <functional>

#include "server/service/caller.h"
#include "server/service/parts.h"

namespace wgtune::service {

// Serves one Explain call. It gives up between its steps once `cancelled` says so.
absl::StatusOr<v1::Explanation> ExplainPin(Parts& parts, const Caller& caller,
                                           const v1::ExplainRequest& request,
                                           const std::function<bool()>& cancelled);

}  // namespace wgtune::service
