#pragma once

#include <memory>

#include "server/service/parts.h"

namespace grpc {
class Service;
}

namespace wgtune::service {

// The handlers of wgtune.v1.Tuner. Each call has a thread of its own.
std::unique_ptr<grpc::Service> MakeTunerService(Parts& parts);

}  // namespace wgtune::service
