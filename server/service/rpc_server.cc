#include "server/service/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>

#include "server/service/health_service.h"
#include "server/service/tcp_port.h"

namespace wgtune::service {
namespace {

constexpr int kMaxRequestBytes = 16 << 20;
constexpr int kMaxGuestRequestBytes = 1 << 20;
// Several times the streams that one guest may hold open.
constexpr int kMaxGuestCalls = 8192;
constexpr int kMaxCallsPerGuestConnection = 16;

}  // namespace

RpcServer::RpcServer(Parts& parts, Audience audience)
    : tuner_(MakeTunerService(parts, audience)), health_(MakeHealthService(parts.feed)) {}

RpcServer::~RpcServer() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(50));
}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Parts& parts, Audience audience) {
  std::unique_ptr<RpcServer> made(new RpcServer(parts, audience));
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(made->tuner_.get()).RegisterService(made->health_.get());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // By default a thread is made and ended for every few calls, and each wakes every ten seconds.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, INT_MAX);

  const TcpSettings& tcp = parts.settings.tcp;
  int port = 0;
  if (audience == Audience::kGuests) {
    builder.SetMaxReceiveMessageSize(kMaxGuestRequestBytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxGuestCalls));
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerGuestConnection);
  } else if (!tcp.address.empty()) {
    ASSIGN_OR_RETURN(const auto credentials, TcpCredentials(tcp));
    // Otherwise a second daemon would share the port without a word.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddListeningPort(tcp.address, credentials, &port);
  }
  made->server_ = builder.BuildAndStart();
  if (!made->server_) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "cannot listen on {}; check that it is HOST:PORT, that the port is free, that "
                 "the key is the certificate's, and that --tls-client-ca holds certificates",
                 tcp.address);
  }
  if (port != 0) spdlog::info("serving mutual TLS on port {}", port);
  return made;
}

void RpcServer::Serve(UniqueFd connection) {
  grpc::AddInsecureChannelFromFd(server_.get(), connection.Release());
}

}  // namespace wgtune::service
