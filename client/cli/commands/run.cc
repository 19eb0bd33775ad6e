#include <algorithm>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/daemon/transfer.h"
#include "client/cli/job/files.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/kernel_report.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/dims.h"
#include "kernel/launch/nearest_name.h"

namespace wgtune::cli {
namespace {

using Aliases = std::vector<std::string>;

// An argument that --in or --out names.
struct NamedFile {
  // Every name of the argument; the one that was typed is first.
  Aliases names;
  std::filesystem::path path;
};

absl::StatusOr<Aliases> AliasesOf(const v1::Kernel& kernel, const std::string& name) {
  std::vector<std::string> known;
  for (const v1::Resource& resource : kernel.resources()) {
    Aliases names(resource.names().begin(), resource.names().end());
    if (const std::string binding = BindingOf(resource); !binding.empty()) names.push_back(binding);
    if (std::ranges::count(names, name) != 0) {
      names.insert(names.begin(), name);
      return names;
    }
    known.insert(known.end(), names.begin(), names.end());
  }
  return BadInput("the kernel has no buffer or image `{}`; {}", name, NameHint(name, known));
}

absl::StatusOr<std::vector<NamedFile>> NamedFiles(const v1::Kernel& kernel, const std::string& flag,
                                                  const std::vector<std::string>& assignments) {
  std::vector<NamedFile> files;
  for (const std::string& text : assignments) {
    ASSIGN_OR_RETURN(const auto assignment, SplitAssignment(flag, text));
    if (assignment.second.empty()) return BadInput("{} {}: the file is missing", flag, text);
    ASSIGN_OR_RETURN(Aliases names, Within(flag, AliasesOf(kernel, assignment.first)));
    files.push_back({std::move(names), assignment.second});
  }
  return files;
}

// Makes a file the fill of its argument, under the name that the job already has for that.
void ReplaceFill(const NamedFile& input, JobFile& file) {
  const auto known = std::ranges::find_if(
      input.names, [&](const std::string& name) { return file.spec.args().count(name) != 0; });
  const std::string& key = known == input.names.end() ? input.names[0] : *known;
  file.fill_files[key] = input.path;
  file.lines["args." + key + ".fill"] = 0;
}

// One Dispatch stream.
class DispatchCall {
 public:
  DispatchCall(Connection& daemon, Stub& stub)
      : daemon_(daemon), stream_(stub.Dispatch(&context_)) {}

  // Returns the replies merged into one, with what was read written to `file` instead.
  absl::StatusOr<v1::DispatchReply> Ask(const v1::DispatchRequest& request, OutputFile* file) {
    v1::DispatchReply merged;
    // If this fails, so does the read, and then Finish() says why.
    stream_->Write(request);
    for (v1::DispatchReply reply; stream_->Read(&reply);) {
      if (file != nullptr) RETURN_IF_ERROR(file->Write(reply.read().data()));
      reply.clear_read();
      merged.MergeFrom(reply);
      if (merged.done()) return merged;
    }
    RETURN_IF_ERROR(daemon_.Outcome(stream_->Finish()));
    return absl::InternalError("the daemon ended the dispatch without an answer");
  }

 private:
  Connection& daemon_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::DispatchRequest, v1::DispatchReply>> stream_;
};

// Returns a line that says what was written.
absl::StatusOr<std::string> SaveOutput(DispatchCall& call, const v1::DispatchReply& run,
                                       const NamedFile& output) {
  const auto buffer = std::ranges::find_if(run.buffers(), [&](const auto& candidate) {
    return std::ranges::count(output.names, candidate.name()) != 0;
  });
  if (buffer == run.buffers().end()) {
    return BadInput("--out: `{}` has no memory of its own to save", output.names[0]);
  }
  ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(output.path));
  if (output.path.extension() == ".npy") {
    RETURN_IF_ERROR(file.Write(NpyHeader(
        buffer->type(), {buffer->shape().begin(), buffer->shape().end()}, buffer->bytes())));
  }
  v1::DispatchRequest request;
  request.add_reads(buffer->name());
  RETURN_IF_ERROR(call.Ask(request, &file).status());
  RETURN_IF_ERROR(file.Commit());
  return Printable(fmt::format("  {}: {} in {}", output.names[0], BytesText(buffer->bytes()),
                               output.path.string())) +
         "\n";
}

std::string RunLine(const std::string& name, const v1::DispatchReply& run) {
  const v1::LookUpReply& look_up = run.look_up();
  std::string choice = look_up.source() == v1::LookUpReply::BASELINE
                           ? "the baseline"
                           : fmt::format("pin {}", look_up.pin_id());
  if (!look_up.launch().regions().empty()) {
    choice += ", " + ToText(ToDims(look_up.launch().regions(0).local()));
  }
  if (!look_up.reason().empty()) choice += " (" + look_up.reason() + ")";
  return Printable(fmt::format("{}: ran in {} with {}", name, TimeText(run.time_us()), choice)) +
         "\n";
}

}  // namespace

absl::Status RunKernel(Session& session, const Arguments& arguments) {
  Connection& daemon = session.daemon();
  ASSIGN_OR_RETURN(JobFile file, ReadJob(arguments.subject, arguments.job));
  daemon.Prepare();
  // The files wait until it is known which of them --in replaces.
  const auto fill_files = std::exchange(file.fill_files, {});
  file.expect_files.clear();
  ASSIGN_OR_RETURN(LoadedJob loaded, LoadOnlyJob(file));
  const absl::StatusOr<v1::Kernel> kernel = InspectJob(daemon, loaded);
  RETURN_IF_ERROR(Locate(file, kernel.status()));
  ASSIGN_OR_RETURN(const auto inputs, NamedFiles(*kernel, "--in", arguments.inputs));
  ASSIGN_OR_RETURN(const auto outputs, NamedFiles(*kernel, "--out", arguments.outputs));
  file.fill_files = fill_files;
  for (const NamedFile& input : inputs) ReplaceFill(input, file);
  RETURN_IF_ERROR(Locate(file, AddInputs(file, loaded)));
  RETURN_IF_ERROR(Locate(file, UploadJob(daemon, loaded)));

  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  DispatchCall call(daemon, *stub);
  v1::DispatchRequest request;
  *request.mutable_spec() = loaded.spec;
  request.set_run(true);
  const absl::StatusOr<v1::DispatchReply> run = call.Ask(request, nullptr);
  RETURN_IF_ERROR(Locate(file, run.status()));
  std::string text = RunLine(loaded.spec.name(), *run);
  for (const NamedFile& output : outputs) {
    const absl::StatusOr<std::string> line = SaveOutput(call, *run, output);
    session.Fail(line.status());
    if (session.exit_status() == kNoDaemon) break;
    text += line.value_or("");
  }
  session.Print(*run, text);
  return absl::OkStatus();
}

}  // namespace wgtune::cli
