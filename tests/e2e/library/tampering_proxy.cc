#include "tests/e2e/library/tampering_proxy.h"

#include <chrono>
#include <stdexcept>
#include <thread>

namespace wgtune::e2e {

TamperingProxy::TamperingProxy(v1::Tuner::Stub& daemon, const std::filesystem::path& socket,
                               Tamper tamper)
    : daemon_(daemon), tamper_(std::move(tamper)) {
  server_ = grpc::ServerBuilder()
                .AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials())
                .RegisterService(this)
                .BuildAndStart();
  if (!server_) throw std::runtime_error("cannot listen on " + socket.string());
}

TamperingProxy::~TamperingProxy() {
  server_->Shutdown(std::chrono::system_clock::now());
  server_->Wait();
}

grpc::Status TamperingProxy::LookUp(grpc::ServerContext* context, const v1::LookUpRequest* request,
                                    v1::LookUpReply* reply) {
  return daemon_.LookUp(grpc::ClientContext::FromServerContext(*context).get(), *request, reply);
}

grpc::Status TamperingProxy::GetPipeline(grpc::ServerContext* context,
                                         const v1::GetPipelineRequest* request,
                                         v1::GetPipelineReply* reply) {
  grpc::Status status =
      daemon_.GetPipeline(grpc::ClientContext::FromServerContext(*context).get(), *request, reply);
  if (status.ok()) tamper_(*reply);
  return status;
}

grpc::Status TamperingProxy::WatchPins(grpc::ServerContext* context,
                                       const v1::WatchPinsRequest* /*request*/,
                                       grpc::ServerWriter<v1::PinChange>* writer) {
  writer->Write({});
  while (!context->IsCancelled()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return grpc::Status::CANCELLED;
}

void FlipBlobByte(v1::GetPipelineReply& reply) {
  if (!reply.blob().empty()) (*reply.mutable_blob())[reply.blob().size() / 2] ^= '\xff';
}

void DropBlob(v1::GetPipelineReply& reply) {
  reply.clear_blob();
  reply.set_no_blob_reason("the blob was withheld");
}

}  // namespace wgtune::e2e
