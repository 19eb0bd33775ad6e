#include "tests/bench/service/empty_server.h"

#include <grpcpp/grpcpp.h>

#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::bench {

void ServeEmptyLookUps(const std::filesystem::path& socket) {
  class Empty final : public v1::Tuner::Service {
    grpc::Status LookUp(grpc::ServerContext*, const v1::LookUpRequest*, v1::LookUpReply*) override {
      return grpc::Status::OK;
    }
  } service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials());
  builder.RegisterService(&service).SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  builder.BuildAndStart()->Wait();
}

}  // namespace wgtune::bench
