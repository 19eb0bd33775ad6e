#pragma once

#include <memory>

#include "server/service/caller.h"
#include "server/service/parts.h"

namespace grpc {
class Service;
}

namespace wgtune::service {

// Those who may tune, or those who may only look up.
enum class Audience { kTuners, kGuests };

// The handlers of wgtune.v1.Tuner. Each call has a thread of its own.
std::unique_ptr<grpc::Service> MakeTunerService(Parts& parts, Audience audience);

}  // namespace wgtune::service
