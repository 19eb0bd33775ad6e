#include <algorithm>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/daemon/transfer.h"
#include "client/cli/job/files.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/dims.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/launch/resource_names.h"

namespace wgtune::cli {
namespace {

// An argument that --in or --out names.
struct NamedFile {
  std::string name;
  std::filesystem::path path;
};

// The one spelling of a buffer or image, whichever of its names `name` is. That of a descriptor in
// an array keeps its index.
absl::StatusOr<std::string> CanonicalName(const v1::Kernel& kernel, const std::string& name) {
  const size_t index_at = name.ends_with(']') ? name.rfind('[') : std::string::npos;
  for (const size_t end : {name.size(), index_at}) {
    const std::vector<int> found = ResourcesNamed(kernel, name.substr(0, end));
    if (found.size() == 1)
      return wgtune::KeyOf(kernel, found[0]) + name.substr(std::min(end, name.size()));
  }
  std::vector<std::string> known(kernel.resources_size());
  for (int i = 0; i < kernel.resources_size(); ++i) known[i] = wgtune::KeyOf(kernel, i);
  return BadInput("`{}` names no one buffer or image; {}", name, NameHint(name, known));
}

absl::StatusOr<std::vector<NamedFile>> NamedFiles(const v1::Kernel& kernel, const std::string& flag,
                                                  const std::vector<std::string>& assignments) {
  std::vector<NamedFile> files;
  for (const std::string& text : assignments) {
    ASSIGN_OR_RETURN(const auto assignment, SplitAssignment(flag, text));
    if (assignment.second.empty()) return BadInput("{} {}: the file is missing", flag, text);
    ASSIGN_OR_RETURN(std::string name, Within(flag, CanonicalName(kernel, assignment.first)));
    files.push_back({std::move(name), assignment.second});
  }
  return files;
}

// The key of `args` that describes a named file's memory: the job's own spelling, at the end of
// any chain of `same_as`. The daemon refuses a circle.
std::string OwnerKey(const v1::Kernel& kernel, const v1::JobSpec& spec, std::string name) {
  for (size_t steps = 0; steps <= spec.args().size(); ++steps) {
    const auto arg = std::find_if(spec.args().begin(), spec.args().end(), [&](const auto& entry) {
      return CanonicalName(kernel, entry.first).value_or("") == name;
    });
    if (arg == spec.args().end()) break;
    if (arg->second.same_as().empty()) return arg->first;
    name = CanonicalName(kernel, arg->second.same_as()).value_or(name);
  }
  return name;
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
absl::StatusOr<std::string> SaveOutput(DispatchCall& call, const v1::Kernel& kernel,
                                       const v1::DispatchReply& run, const std::string& owner,
                                       const NamedFile& output) {
  const auto buffer = std::ranges::find_if(run.buffers(), [&](const auto& candidate) {
    return CanonicalName(kernel, candidate.name()) == CanonicalName(kernel, owner);
  });
  if (buffer == run.buffers().end()) {
    return BadInput(
        "--out: `{0}` is not one buffer or image; of an array, name one, as in `{0}[0]`",
        output.name);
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
  return Printable(fmt::format("  {}: {} in {}", output.name, BytesText(buffer->bytes()),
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
  for (const NamedFile& input : inputs) {
    const std::string key = OwnerKey(*kernel, file.spec, input.name);
    file.fill_files[key] = input.path;
    file.lines["args." + key + ".fill"] = 0;
  }
  RETURN_IF_ERROR(Locate(file, AddInputs(file, loaded)));
  RETURN_IF_ERROR(Locate(file, UploadJob(daemon, loaded)));

  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  DispatchCall call(daemon, *stub);
  v1::DispatchRequest request;
  *request.mutable_spec() = loaded.spec;
  request.set_run(true);
  request.set_device(arguments.device);
  const absl::StatusOr<v1::DispatchReply> run = call.Ask(request, nullptr);
  RETURN_IF_ERROR(Locate(file, run.status()));
  std::string text = RunLine(loaded.spec.name(), *run);
  for (const NamedFile& output : outputs) {
    const absl::StatusOr<std::string> line =
        SaveOutput(call, *kernel, *run, OwnerKey(*kernel, file.spec, output.name), output);
    session.Fail(line.status());
    if (session.exit_status() == kNoDaemon) break;
    text += line.value_or("");
  }
  // Words after the data would spoil it.
  if (std::ranges::count(outputs, "/dev/stdout", &NamedFile::path) == 0) session.Print(*run, text);
  return absl::OkStatus();
}

}  // namespace wgtune::cli
