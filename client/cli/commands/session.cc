#include "client/cli/commands/session.h"

#include <google/protobuf/util/json_util.h>

#include <cstdio>

#include "client/cli/job/printable.h"

namespace wgtune::cli {
namespace {

ExitStatus ExitStatusOf(const absl::Status& error) {
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
      return kBadInput;
    case absl::StatusCode::kUnavailable:
      return kNoDaemon;
    default:
      return kJobFailed;
  }
}

}  // namespace

std::string ToJson(const google::protobuf::Message& message, bool brief) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = !brief;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error("cannot write JSON: " + status.ToString());
  return json;
}

void Session::Print(const google::protobuf::Message& reply, const std::string& text) {
  Write(json_ ? ToJson(reply) + "\n" : text);
}

void Session::Write(std::string_view bytes) {
  if (output_failed_) return;
  output_failed_ = std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
                   std::fflush(stdout) != 0;
  if (output_failed_) Fail(absl::DataLossError(absl::ErrnoToStatus(errno, "output").message()));
}

void Session::Tell(const std::string& message) {
  std::fputs(("wgtune: " + PrintableLines(message) + "\n").c_str(), stderr);
}

void Session::Fail(const absl::Status& error) {
  if (error.ok()) return;
  Tell(MessageOf(error));
  exit_status_ = std::max(exit_status_, ExitStatusOf(error));
}

}  // namespace wgtune::cli
