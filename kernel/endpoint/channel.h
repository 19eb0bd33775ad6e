#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "kernel/endpoint/unique_fd.h"

namespace grpc {
class Channel;
}

namespace wgtune::endpoint {

// A channel over a connected, non-blocking socket. It takes replies of any size. It never
// reconnects: once the other end has gone, every call is UNAVAILABLE.
std::shared_ptr<grpc::Channel> ChannelOver(UniqueFd socket);

// A channel to the daemon at `socket`, a path however spelt (gRPC's own targets are URIs).
// Unavailable, at once, if nothing listens there.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::filesystem::path& socket);

}  // namespace wgtune::endpoint
