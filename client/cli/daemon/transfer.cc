#include "client/cli/daemon/transfer.h"

#include "client/cli/job/files.h"

namespace wgtune::cli {
namespace {

absl::Status UploadContent(Connection& daemon, const LoadedJob& job, const std::string& sha256) {
  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  grpc::ClientContext context;
  v1::UploadReply reply;
  const auto stream = stub->Upload(&context, &reply);
  v1::UploadRequest request;
  const auto send = [&](std::string_view part) {
    request.mutable_data()->assign(part);
    return stream->Write(request);
  };
  std::string name = "the module";
  if (const auto input = job.inputs.find(sha256); input != job.inputs.end()) {
    const auto& [path, array] = input->second;
    name = path.string();
    // On an error the context cancels the call, so the daemon keeps no part.
    RETURN_IF_ERROR(ReadInParts(path, array.offset, array.bytes, send));
  } else {
    constexpr size_t kPart = 1 << 20;
    const std::string_view module = job.module;
    for (size_t at = 0; at < module.size() && send(module.substr(at, kPart));) at += kPart;
  }
  stream->WritesDone();
  RETURN_IF_ERROR(Within(name, daemon.Outcome(stream->Finish())));
  if (reply.sha256() != sha256) return BadInput("{} changed while it was read; try again", name);
  return absl::OkStatus();
}

}  // namespace

absl::Status UploadJob(Connection& daemon, const LoadedJob& job) {
  v1::FindMissingRequest request;
  request.add_sha256(job.spec.module_sha256());
  for (const auto& [sha256, input] : job.inputs) request.add_sha256(sha256);
  ASSIGN_OR_RETURN(const auto missing, daemon.Call(&Stub::FindMissing, request));
  for (const std::string& sha256 : missing.sha256()) {
    RETURN_IF_ERROR(UploadContent(daemon, job, sha256));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Kernel> InspectJob(Connection& daemon, const LoadedJob& job) {
  RETURN_IF_ERROR(UploadJob(daemon, job));
  v1::InspectRequest request;
  request.set_module_sha256(job.spec.module_sha256());
  request.set_entry(job.spec.entry());
  return daemon.Call(&Stub::Inspect, request, /*patient=*/true);
}

absl::StatusOr<std::string> DownloadModule(Connection& daemon, const std::string& sha256) {
  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  grpc::ClientContext context;
  v1::DownloadRequest request;
  request.set_sha256(sha256);
  const auto stream = stub->Download(&context, request);
  std::string module;
  for (v1::Chunk chunk; stream->Read(&chunk);) module += chunk.data();
  RETURN_IF_ERROR(daemon.Outcome(stream->Finish()));
  return module;
}

}  // namespace wgtune::cli
