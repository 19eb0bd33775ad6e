#include "client/cli/report/page.h"

#include <absl/strings/str_replace.h>
#include <google/protobuf/struct.pb.h>

#include "client/cli/commands/session.h"
#include "client/cli/job/printable.h"
#include "client/cli/report/paste_lines.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

constexpr char kReportPage[] =
#include "report_page.inc"
    ;

std::string JsonText(const std::string& text) {
  google::protobuf::Value value;
  value.set_string_value(PrintableLines(text));
  return ToJson(value);
}

// With no '<' in it, nothing in the JSON can end its element.
std::string DataElement(const std::string& id, const std::string& json) {
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id,
                     absl::StrReplaceAll(json, {{"<", "\\u003c"}}));
}

}  // namespace

void ReportPage::AddPin(const v1::Pin& pin) {
  rows_ += fmt::format(
      R"({}{{"id":{},"name":{},"problem":{},"choice":{},"state":{},"time_us":{:.3f},"gain":{:.4f}}})",
      rows_.empty() ? "" : ",", pin.id(), JsonText(Printable(pin.name())),
      JsonText(ProblemText(pin.problem())), JsonText(LabelOf(pin)), JsonText(EnumText(pin.state())),
      pin.time_us(), pin.gain().ratio());
}

void ReportPage::AddDetails(PinDetails details) {
  // The page is for sharing, and shows nothing of the job's arguments.
  details.job.clear_spec();
  std::string json = fmt::format(R"({{"pin":{},"job":{},"trace":{})", ToJson(details.pin),
                                 ToJson(details.job), ToJson(details.trace));
  if (details.kernel.ok()) {
    const PasteLines lines = PasteLinesOf(details.pin.pin(), *details.kernel);
    json += fmt::format(R"(,"shader":{},"host":{})", JsonText(lines.shader), JsonText(lines.host));
  } else {
    json += R"(,"no_lines":)" + JsonText(MessageOf(details.kernel.status()));
  }
  json += details.explanation.ok()
              ? R"(,"explanation":)" + ToJson(*details.explanation)
              : R"(,"no_explanation":)" + JsonText(MessageOf(details.explanation.status()));
  details_ += DataElement(fmt::format("data-{}", details.pin.pin().id()), json + "}");
}

std::string ReportPage::Html() const {
  return absl::StrReplaceAll(
      kReportPage, {{"<!-- data -->\n", DataElement("data", "[" + rows_ + "]") + details_}});
}

}  // namespace wgtune::cli
