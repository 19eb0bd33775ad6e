#pragma once

#include <absl/status/statusor.h>

#include <optional>

#include "server/service/settings.h"

namespace wgtune::service {

// The settings from the flags and, where those say nothing, from the configuration file. Nothing
// once help has been printed.
absl::StatusOr<std::optional<Settings>> ReadSettings(int argc, const char* const* argv);

}  // namespace wgtune::service
