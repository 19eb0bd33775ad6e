#include <cstdio>
#include <cstdlib>

#include "client/cli/command_line.h"
#include "client/cli/commands/session.h"

int main(int argc, char** argv) {
  wgtune::cli::Arguments arguments;
  const auto command = wgtune::cli::ParseCommandLine(argc, argv, arguments);
  wgtune::cli::Session session(arguments.socket, arguments.json);
  session.Fail(command.status());
  try {
    if (command.ok() && *command != nullptr) session.Fail((*command)(session, arguments));
  } catch (const std::exception& error) {
    session.Fail(absl::InternalError(error.what()));
  }
  // An orderly shutdown of gRPC would only keep the user waiting.
  std::fflush(nullptr);
  std::_Exit(session.exit_status());
}
