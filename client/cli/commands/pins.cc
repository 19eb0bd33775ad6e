#include <algorithm>

#include "client/cli/commands/listing.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

Table PinTable() {
  return Table({">PIN", "NAME", "PROBLEM", "CHOICE", ">TIME", ">GAIN", "STATE", ">JOB"});
}

std::vector<std::string> PinCells(const v1::Pin& pin) {
  return {fmt::to_string(pin.id()),   pin.name(),
          ProblemText(pin.problem()), LabelOf(pin),
          TimeText(pin.time_us()),    pin.gain().ratio() > 0 ? RatioText(pin.gain().ratio()) : "-",
          EnumText(pin.state()),      fmt::to_string(pin.job_id())};
}

std::string PinLine(const v1::Pin& pin) {
  return Printable(fmt::format("{} ({}): pin {}, {}", pin.name(), ProblemText(pin.problem()),
                               pin.id(), LabelOf(pin)));
}

std::string HistoryText(const v1::GetPinReply& reply) {
  const v1::Pin& pin = reply.pin();
  std::string text = fmt::format("{}, {}\n  module {}\n", PinLine(pin), EnumText(pin.state()),
                                 Printable(pin.problem().module_sha256()));
  if (!reply.dispatches_us().empty()) {
    std::vector<float> times(reply.dispatches_us().begin(), reply.dispatches_us().end());
    std::ranges::sort(times);
    text += fmt::format("  the latest {}: median {}, from {} to {}\n", Counted(times.size(), "run"),
                        TimeText(times[times.size() / 2]), TimeText(times.front()),
                        TimeText(times.back()));
  }
  Table table({"WHEN", "EVENT", "CHOICE", ">TIME", ">JOB"});
  for (const v1::PinEvent& event : reply.history()) {
    table.Add({DateText(event.time()), EnumText(event.kind()),
               event.has_candidate() ? LabelOf(event.candidate()) : "",
               TimeText(event.candidate().time_us()),
               event.job_id() == 0 ? "" : fmt::to_string(event.job_id())});
  }
  return text + "\n" + table.Render("  ");
}

}  // namespace

absl::Status ListPins(Session& session, const Arguments& arguments) {
  return PrintListing(session, arguments, "pins", &Stub::ListPins, PinTable(), PinCells);
}

absl::Status ShowHistory(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto pins, FindPins(session.daemon(), arguments.subject));
  const char* gap = "";
  for (const v1::Pin& pin : pins) {
    ASSIGN_OR_RETURN(const v1::GetPinReply reply,
                     session.daemon().Call(&Stub::GetPin, RequestFor<v1::PinRequest>(pin.id())));
    session.Print(reply, std::exchange(gap, "\n") + HistoryText(reply));
  }
  return absl::OkStatus();
}

absl::Status Unpin(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const auto pins, FindPins(session.daemon(), arguments.subject));
  if (pins.size() > 1 && !arguments.all) {
    return BadInput("`{0}` has {1} pins; give an id from `wgtune pins {0}`, or --all to remove all",
                    arguments.subject, pins.size());
  }
  for (const v1::Pin& pin : pins) {
    ASSIGN_OR_RETURN(const v1::Pin removed,
                     session.daemon().Call(&Stub::Unpin, RequestFor<v1::PinRequest>(pin.id())));
    session.Print(removed, PinLine(removed) + ", is removed\n");
  }
  return absl::OkStatus();
}

}  // namespace wgtune::cli
