#pragma once

#include <memory>

#include "server/service/tuner_service.h"

namespace grpc {
class Server;
}

namespace wgtune::service {

// A gRPC server for one audience. Guests have a server of their own, so that none of their calls
// can reach a handler that is not meant for them, or take a thread from those who tune.
class RpcServer {
 public:
  // That for tuners also listens on TCP, if the settings say so.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Parts& parts, Audience audience);
  ~RpcServer();

  // Takes a descriptor from IntroduceConnection.
  void Serve(UniqueFd connection);

 private:
  RpcServer(Parts& parts, Audience audience);

  const std::unique_ptr<grpc::Service> tuner_;
  const std::unique_ptr<grpc::Service> health_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace wgtune::service
