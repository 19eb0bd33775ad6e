#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <string>
#include <vector>

namespace wgtune::cli {

// Starts command[0], which is looked up on PATH, without a shell. It reads nothing, and inherits
// no file but `out` and `err`. A detached one has a session of its own and keeps no folder busy.
// NotFound if there is no such program.
absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& command, int out, int err,
                            bool detached);

struct ProgramResult {
  bool succeeded = false;
  std::string out;
  std::string err;
};

// Runs a program to its end.
absl::StatusOr<ProgramResult> RunToEnd(const std::vector<std::string>& command);

}  // namespace wgtune::cli
