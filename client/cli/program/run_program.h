#pragma once

#include <map>
#include <string>
#include <vector>

namespace wgtune::cli {

struct ProgramEnd {
  // As waitpid gives it. A program that could not start exits with 126 or 127, as in a shell.
  int status = 0;
  // Why it could not start; else empty.
  std::string error;
  // A signal other than Ctrl-C has asked this process to end too.
  bool told_to_stop = false;
};

// Runs command[0], which is looked up on PATH, with this process's files and environment, and
// `variables` on top. Signals that are sent to this process meanwhile go on to it.
ProgramEnd RunUsersProgram(const std::vector<std::string>& command,
                           const std::map<std::string, std::string>& variables);

// Ends this process as the program ended: with its exit status, or by its signal.
[[noreturn]] void EndLike(const ProgramEnd& end);

}  // namespace wgtune::cli
