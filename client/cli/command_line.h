#pragma once

#include <absl/status/statusor.h>

#include "client/cli/commands/commands.h"

namespace wgtune::cli {

// Fills `arguments` and returns the command to run, or null once help has been printed.
absl::StatusOr<Command*> ParseCommandLine(int argc, const char* const* argv, Arguments& arguments);

}  // namespace wgtune::cli
