#include <google/protobuf/util/json_util.h>

#include <cstring>
#include <fstream>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow.h"
#include "client/cli/daemon/find.h"
#include "client/cli/daemon/transfer.h"
#include "client/cli/job/files.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/c_header.h"
#include "client/cli/terminal/job_report.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

// Well above a record as large as gRPC carries, in base 64.
constexpr size_t kMaxRecordBytes = 16 << 20;

// The pins that the words name; all if there are no words.
absl::StatusOr<std::map<uint32_t, v1::Pin>> ChosenPins(Connection& daemon,
                                                       const std::vector<std::string>& words) {
  std::map<uint32_t, v1::Pin> pins;
  const auto take = [&](const v1::Pin& pin) { pins[pin.id()] = pin; };
  if (words.empty()) RETURN_IF_ERROR(ForEachRow(daemon, &Stub::ListPins, {}, 0, take).status());
  for (const std::string& word : words) {
    ASSIGN_OR_RETURN(const auto named, FindPins(daemon, word));
    for (const v1::Pin& pin : named) take(pin);
  }
  return pins;
}

absl::Status ExportHeader(Session& session, const std::vector<std::string>& words) {
  if (session.json()) return BadInput("--json and --format c exclude each other");
  ASSIGN_OR_RETURN(auto chosen, ChosenPins(session.daemon(), words));
  std::vector<v1::Pin> pins;
  std::map<std::string, std::string> modules;
  for (auto& [id, pin] : chosen) {
    if (pin.state() != v1::Pin::ACTIVE) {
      Session::Tell(fmt::format("pin {} ({}) is {}, so it is left out", id, Printable(pin.name()),
                                EnumText(pin.state())));
      continue;
    }
    if (pin.changes_buffers()) {
      Session::Tell(fmt::format(
          "pin {} ({}) needs other buffer sizes or values than the baseline, so it is left out", id,
          Printable(pin.name())));
      continue;
    }
    const std::string& sha256 = pin.launch().module_sha256();
    if (IsRewritten(pin) && !modules.contains(sha256)) {
      ASSIGN_OR_RETURN(modules[sha256], DownloadModule(session.daemon(), sha256));
      Session::Tell(fmt::format(
          "{} hard-codes its size: build its pipeline from the header's rewritten_module",
          Printable(pin.name())));
    }
    pins.push_back(std::move(pin));
  }
  if (pins.empty()) return absl::NotFoundError("there is no active pin; `wgtune tune` makes one");
  session.Write(CHeader(pins, modules));
  return absl::OkStatus();
}

// Hands each record of an export to `take`, while it returns true.
absl::Status ReadRecords(const std::string& path,
                         const std::function<bool(v1::ExportRecord&)>& take) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file) return BadInput("{}: {}", path, std::strerror(errno));
  const auto line = std::make_unique_for_overwrite<char[]>(kMaxRecordBytes);
  for (int number = 1; file.peek() != EOF; ++number) {
    const bool whole = !file.getline(line.get(), kMaxRecordBytes).fail();
    const std::string json(WithoutByteOrderMark(line.get()));
    if (whole && file.gcount() <= 2 && absl::StripAsciiWhitespace(json).empty()) continue;
    v1::ExportRecord record;
    if (!whole || !google::protobuf::util::JsonStringToMessage(json, &record).ok()) {
      return BadInput(
          "{}:{}: {}; nothing was imported", path, number,
          number == 1 ? "not what `wgtune export` prints" : "the export is damaged or cut short");
    }
    if (!take(record)) break;
  }
  return file.bad() ? BadInput("{}: {}", path, std::strerror(errno)) : absl::OkStatus();
}

absl::StatusOr<v1::ImportReply> SendRecords(Connection& daemon, const std::string& path,
                                            const std::string& device) {
  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  grpc::ClientContext context;
  v1::ImportReply reply;
  const auto stream = stub->Import(&context, &reply);
  // On an error the context cancels the call.
  RETURN_IF_ERROR(ReadRecords(path, [&](v1::ExportRecord& record) {
    if (record.has_header()) record.mutable_header()->set_device(device);
    return stream->Write(record);
  }));
  stream->WritesDone();
  RETURN_IF_ERROR(Within(path, daemon.Outcome(stream->Finish())));
  return reply;
}

}  // namespace

absl::Status ExportPins(Session& session, const Arguments& arguments) {
  if (arguments.format == "c") return ExportHeader(session, arguments.words);
  Connection& daemon = session.daemon();
  v1::ExportRequest request;
  for (const std::string& word : arguments.words) {
    ASSIGN_OR_RETURN(const auto pins, FindPins(daemon, word));
    if (pins[0].name() != word) {
      return BadInput("pins are exported by name; that of pin {} is `{}`", word, pins[0].name());
    }
    request.add_names(word);
  }
  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  grpc::ClientContext context;
  const auto stream = stub->Export(&context, request);
  for (v1::ExportRecord record; stream->Read(&record);) {
    if (record.has_left_out()) {
      Session::Tell(fmt::format(
          "`{}` is left out: its captured inputs were removed; record with --out to keep them",
          record.left_out()));
    } else {
      session.Write(ToJson(record, /*brief=*/true) + "\n");
    }
  }
  return daemon.Outcome(stream->Finish());
}

absl::Status ImportPins(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::ImportReply reply,
                   SendRecords(session.daemon(), arguments.subject, arguments.device));
  for (v1::Job& job : *reply.mutable_jobs()) {
    std::string outcome = fmt::format("job {} checks it", job.id());
    if (!arguments.detach) {
      ASSIGN_OR_RETURN(job, FollowJob(session, job));
      if (const absl::Status error = OutcomeOf(job); !error.ok()) {
        // The export was sound, so this is no bad input.
        session.Fail(absl::AbortedError(TitleOf(job) + ": " + MessageOf(error)));
        continue;
      }
      outcome = fmt::format("checked; pin {} is {}, {} as fast as the baseline", job.pin_id(),
                            LabelOf(job.best()), RatioText(job.gain().ratio()));
    }
    if (!session.json()) session.Write(TitleOf(job) + ": " + Printable(outcome) + "\n");
  }
  session.Print(reply, reply.jobs().empty() ? "no pin to check\n" : "");
  return absl::OkStatus();
}

}  // namespace wgtune::cli
