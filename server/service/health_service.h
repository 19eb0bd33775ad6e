#pragma once

#include <memory>

#include "server/service/pin_feed.h"

namespace grpc {
class Service;
}

namespace wgtune::service {

// grpc.health.v1.Health. gRPC's own brings a pool of threads that wake twice a second for ever.
std::unique_ptr<grpc::Service> MakeHealthService(PinFeed& feed);

}  // namespace wgtune::service
