#pragma once

#include <absl/status/statusor.h>

#include <filesystem>

#include "kernel/endpoint/unique_fd.h"

// Non-blocking, close-on-exec unix sockets, at paths of any length.
namespace wgtune::endpoint {

// Unavailable, at once, if nothing takes connections at `path`.
absl::StatusOr<UniqueFd> Dial(const std::filesystem::path& path);

// Creates the socket file, which must not exist, and listens on it.
absl::StatusOr<UniqueFd> Listen(const std::filesystem::path& path);

}  // namespace wgtune::endpoint
