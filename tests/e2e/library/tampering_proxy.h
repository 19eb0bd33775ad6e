#pragma once

#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <functional>
#include <memory>

#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::e2e {

// Stands between the library and a real daemon, and changes each reply to GetPipeline. It reports
// no pin changes.
class TamperingProxy : private v1::Tuner::Service {
 public:
  using Tamper = std::function<void(v1::GetPipelineReply&)>;

  TamperingProxy(v1::Tuner::Stub& daemon, const std::filesystem::path& socket, Tamper tamper);
  ~TamperingProxy() override;

 private:
  grpc::Status LookUp(grpc::ServerContext* context, const v1::LookUpRequest* request,
                      v1::LookUpReply* reply) override;
  grpc::Status GetPipeline(grpc::ServerContext* context, const v1::GetPipelineRequest* request,
                           v1::GetPipelineReply* reply) override;
  grpc::Status WatchPins(grpc::ServerContext* context, const v1::WatchPinsRequest* request,
                         grpc::ServerWriter<v1::PinChange>* writer) override;

  v1::Tuner::Stub& daemon_;
  Tamper tamper_;
  std::unique_ptr<grpc::Server> server_;
};

// Flips one byte in the middle of the blob, if there is one.
void FlipBlobByte(v1::GetPipelineReply& reply);
void DropBlob(v1::GetPipelineReply& reply);

}  // namespace wgtune::e2e
