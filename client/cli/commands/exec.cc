#include <future>
#include <thread>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/program/layer_run.h"
#include "client/cli/program/substitutions.h"

namespace wgtune::cli {
namespace {

// The program does not depend on the daemon: with that absent or hung, it runs as it is.
layer::Orders OrdersOrNone(const std::string& socket) {
  constexpr std::chrono::seconds kPatience{10};
  std::packaged_task<absl::StatusOr<layer::Orders>()> ask([socket] {
    Connection daemon(socket);
    return OrdersFromPins(daemon);
  });
  auto answer = ask.get_future();
  std::thread(std::move(ask)).detach();
  absl::StatusOr<layer::Orders> orders = Error(
      absl::StatusCode::kUnavailable, "the daemon gave no pins within {} s", kPatience.count());
  if (answer.wait_for(kPatience) == std::future_status::ready) orders = answer.get();
  if (orders.ok()) return *std::move(orders);
  Session::Tell("the program runs untouched: " + MessageOf(orders.status()));
  return {};
}

absl::StatusOr<ProgramEnd> RunWithPins(const Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto run, LayerRun::Make(std::filesystem::temp_directory_path()));
  ASSIGN_OR_RETURN(ProgramEnd end, run->Run(arguments.program, OrdersOrNone(arguments.socket)));
  const uint64_t changed = run->counters().changed, dispatches = run->counters().dispatches;
  if (!end.error.empty()) {
    Session::Tell(end.error);
  } else if (session.json()) {
    fmt::print(stderr, "{{\"changed\":{},\"dispatches\":{}}}\n", changed, dispatches);
  } else {
    if (run->counters().devices == 0) Session::Tell(kNoDeviceSeen);
    Session::Tell(fmt::format("changed {} of {} dispatches", changed, dispatches));
  }
  return end;
}

}  // namespace

absl::Status ExecProgram(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const ProgramEnd end, RunWithPins(session, arguments));
  EndLike(end);
}

}  // namespace wgtune::cli
