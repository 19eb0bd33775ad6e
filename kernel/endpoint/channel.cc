#include "kernel/endpoint/channel.h"

#include <grpcpp/create_channel_posix.h>
#include <grpcpp/grpcpp.h>

#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::endpoint {

std::shared_ptr<grpc::Channel> ChannelOver(UniqueFd socket) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return grpc::CreateCustomInsecureChannelFromFd("wgtune", socket.Release(), arguments);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::filesystem::path& socket) {
  ASSIGN_OR_RETURN(UniqueFd fd, Dial(socket));
  return ChannelOver(std::move(fd));
}

}  // namespace wgtune::endpoint
