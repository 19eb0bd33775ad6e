#include "server/service/worker_session.h"

#include <atomic>
#include <set>

#include "server/service/upload_parts.h"
#include "storage/uploads.h"

namespace wgtune::service {
namespace {

std::atomic<uint64_t> compiled_variants = 0;

worker::VariantRequest AboutVariant(uint32_t id) {
  worker::VariantRequest request;
  request.set_id(id);
  return request;
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkerSession>> WorkerSession::Open(
    std::shared_ptr<WorkerProcess> process, storage::Store& store, const plan::Plan& plan,
    First first) {
  worker::OpenRequest request;
  *request.mutable_workload() = plan.workload();
  ASSIGN_OR_RETURN(const worker::Variant baseline, plan.VariantOf(plan.baseline()));
  if (first == First::kCompileBaseline) *request.add_variants() = baseline;
  if (!plan.baseline_guessed()) *request.mutable_trusted() = baseline.launch();
  const v1::Kernel& kernel = plan.workload().kernel();
  for (const std::string& sha256 : {kernel.module_sha256(), kernel.resizable().module_sha256()}) {
    if (sha256.empty()) continue;
    ASSIGN_OR_RETURN((*request.mutable_modules())[sha256], store.Read(storage::ReadUpload, sha256));
  }
  ASSIGN_OR_RETURN(worker::Session opened, process->Call(&WorkerStub::Open, request));
  std::unique_ptr<WorkerSession> session(new WorkerSession(std::move(process), std::move(opened)));

  std::set<std::string> inputs;
  for (const worker::Memory& memory : plan.workload().memories()) {
    inputs.insert({memory.contents().sha256(), memory.expect_sha256()});
  }
  inputs.erase("");
  for (const std::string& sha256 : inputs) RETURN_IF_ERROR(session->Supply(store, sha256));
  return session;
}

WorkerSession::WorkerSession(std::shared_ptr<WorkerProcess> process, worker::Session session)
    : process_(std::move(process)), session_(std::move(session)) {}

WorkerSession::~WorkerSession() { process_->Call(&WorkerStub::Close, session_).IgnoreError(); }

absl::Status WorkerSession::Supply(storage::Store& store, const std::string& sha256) {
  return ForEachPart(store, sha256, [&](UploadPart part) {
    worker::SupplyRequest request;
    request.set_sha256(sha256);
    request.set_offset(part.start);
    request.set_data(std::move(part.data));
    return Call(&WorkerStub::Supply, request).status();
  });
}

absl::StatusOr<worker::CompileReply> WorkerSession::Compile(worker::CompileRequest request) {
  absl::StatusOr<worker::CompileReply> reply = Call(&WorkerStub::Compile, request);
  if (reply.ok()) {
    compiled_variants +=
        std::ranges::count(reply->results(), false, &worker::CompileReply::Result::illegal);
  }
  return reply;
}

uint64_t WorkerSession::compiles() { return compiled_variants; }

absl::StatusOr<worker::ReferenceReply> WorkerSession::MakeReference(uint32_t id) {
  worker::VariantRequest request = AboutVariant(id);
  return Call(&WorkerStub::MakeReference, request);
}

absl::StatusOr<worker::MeasureReply> WorkerSession::Measure(worker::MeasureRequest request) {
  return Call(&WorkerStub::Measure, request);
}

absl::StatusOr<worker::Blob> WorkerSession::GetBlob(uint32_t id) {
  worker::VariantRequest request = AboutVariant(id);
  return Call(&WorkerStub::GetBlob, request);
}

absl::StatusOr<worker::FollowReply> WorkerSession::Follow(worker::FollowRequest request) {
  return Call(&WorkerStub::Follow, request);
}

absl::StatusOr<worker::RunReply> WorkerSession::Run(worker::RunRequest request,
                                                    absl::Duration poll) {
  request.set_session(session_.id());
  return process_->Run(request, patience_, poll);
}

}  // namespace wgtune::service
