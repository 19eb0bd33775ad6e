#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/service/settings.h"

namespace grpc {
class ServerCredentials;
}

namespace wgtune::service {

// Mutual TLS that refuses every call but those of the clients that the settings list, and
// introduces each of these as the user that it acts as.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TcpCredentials(const TcpSettings& tcp);

}  // namespace wgtune::service
