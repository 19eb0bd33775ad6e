#pragma once

#include <grpcpp/support/sync_stream.h>

#include "server/service/caller.h"
#include "server/service/parts.h"

namespace wgtune::service {

// Serves one Dispatch call to its end in a worker of the caller's, and then frees its buffers.
absl::Status ServeDispatch(
    Parts& parts, const Caller& caller,
    grpc::ServerReaderWriter<v1::DispatchReply, v1::DispatchRequest>& stream);

}  // namespace wgtune::service
