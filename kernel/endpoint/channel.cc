#include "kernel/endpoint/channel.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/grpcpp.h>

#include <mutex>

#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::endpoint {

std::shared_ptr<grpc::Channel> ChannelOver(UniqueFd socket) {
  // Otherwise the last channel shuts gRPC down, which waits up to 10 s after a large message.
  static std::once_flag pinned;
  std::call_once(pinned, grpc_init);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // An error's message travels as metadata, and may quote a long name.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);
  return grpc::CreateCustomInsecureChannelFromFd("wgtune", socket.Release(), arguments);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::filesystem::path& socket) {
  ASSIGN_OR_RETURN(UniqueFd fd, Dial(socket));
  return ChannelOver(std::move(fd));
}

}  // namespace wgtune::endpoint
