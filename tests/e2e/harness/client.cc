#include "tests/e2e/harness/client.h"

#include "kernel/endpoint/channel.h"
#include "tests/e2e/harness/process.h"

namespace wgtune::e2e {
namespace {

void MustSucceed(const grpc::Status& status) {
  if (!status.ok()) throw std::runtime_error(FromGrpc(status).ToString());
}

}  // namespace

std::string CompileGlsl(const std::string& source, const std::vector<std::string>& flags) {
  std::vector<std::string> command = {WGTUNE_GLSLC, "--target-env=vulkan1.1",
                                      "-fshader-stage=compute", "-o", "-"};
  command.insert(command.end(), flags.begin(), flags.end());
  command.emplace_back("-");
  const Finished glslc = RunProgram(command, {.input = source});
  if (glslc.status != 0) throw std::runtime_error("glslc failed: " + glslc.err);
  return glslc.out;
}

absl::Status Client::Connect(const std::filesystem::path& socket) {
  ASSIGN_OR_RETURN(auto channel, endpoint::Connect(socket));
  Attach(std::move(channel));
  return absl::OkStatus();
}

void Client::Attach(std::shared_ptr<grpc::Channel> channel) {
  channel_ = std::move(channel);
  stub_ = v1::Tuner::NewStub(channel_);
}

std::string Client::Upload(std::string_view content) const {
  constexpr size_t kPartBytes = 1 << 20;
  grpc::ClientContext context;
  v1::UploadReply reply;
  const auto writer = stub().Upload(&context, &reply);
  for (size_t offset = 0; offset < content.size(); offset += kPartBytes) {
    v1::UploadRequest part;
    part.set_data(std::string(content.substr(offset, kPartBytes)));
    if (!writer->Write(part)) break;
  }
  writer->WritesDone();
  MustSucceed(writer->Finish());
  return reply.sha256();
}

v1::JobSpec Client::SpecOf(const std::string& glsl, const std::string& spec_text) const {
  auto spec = Parse<v1::JobSpec>(spec_text);
  spec.set_module_sha256(Upload(CompileGlsl(glsl)));
  return spec;
}

absl::StatusOr<v1::Job> Client::Submit(const v1::JobSpec& spec, bool force) const {
  v1::SubmitRequest request;
  *request.mutable_spec() = spec;
  request.set_force(force);
  return Call(&Stub::Submit, request);
}

v1::Job Client::Await(uint32_t job_id) const {
  grpc::ClientContext context;
  v1::JobRequest request;
  request.set_id(job_id);
  const auto reader = stub().Watch(&context, request);
  v1::Job last;
  for (v1::Job job; reader->Read(&job);) last = job;
  MustSucceed(reader->Finish());
  return last;
}

v1::Job Client::Tune(const v1::JobSpec& spec, bool force) const {
  v1::Job job = Must(Submit(spec, force));
  return job.from_store() ? job : Await(job.id());
}

std::vector<v1::Pin> Client::Pins() const {
  v1::ListRequest request;
  request.set_page_size(1000);
  const v1::ListPinsReply reply = Must(Call(&Stub::ListPins, request));
  return {reply.pins().begin(), reply.pins().end()};
}

v1::DaemonStatus Client::Status() const { return Must(Call(&Stub::GetStatus, {})); }

}  // namespace wgtune::e2e
