#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/daemon/find.h"
#include "client/cli/terminal/explanation.h"

namespace wgtune::cli {

absl::Status ExplainPins(Session& session, const Arguments& arguments) {
  v1::ExplainRequest request;
  if (!arguments.local.empty()) {
    const std::optional<Dims> local = ParseLocalSize(arguments.local);
    if (!local) {
      return BadInput("--local: expected a workgroup size such as 128x1x1 or 16x8; found `{}`",
                      arguments.local);
    }
    Assign(*local, request.mutable_local());
  }
  ASSIGN_OR_RETURN(const auto pins, FindPins(session.daemon(), arguments.subject));
  const char* gap = "";
  for (const v1::Pin& pin : pins) {
    request.set_pin_id(pin.id());
    const auto reply = session.daemon().Call(&Stub::Explain, request, /*patient=*/true);
    if (absl::IsUnavailable(reply.status())) return reply.status();
    // A size may suit one problem of a name, and not another.
    session.Fail(reply.status());
    if (reply.ok()) session.Print(*reply, std::exchange(gap, "\n") + ExplanationText(*reply));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::cli
