#include "server/device/worker_main.h"

#include <fcntl.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <unistd.h>

#include "kernel/status/grpc_status.h"
#include "server/device/device_worker.h"
#include "server/spirv/reflect.h"
#include "wgtune/worker/worker.grpc.pb.h"

namespace wgtune::device {
namespace {

template <typename Reply>
grpc::Status Answer(absl::StatusOr<Reply> result, Reply* reply) {
  if (!result.ok()) return ToGrpc(result.status());
  *reply = *std::move(result);
  return grpc::Status::OK;
}

class WorkerService final : public worker::Worker::Service {
 public:
  explicit WorkerService(uint32_t device) : worker_(device) {}

  grpc::Status Inspect(grpc::ServerContext* /*context*/, const worker::InspectRequest* request,
                       worker::InspectReply* reply) override {
    absl::StatusOr<spirv::Reflection> found = spirv::Reflect(request->module(), request->entry());
    if (found.ok()) {
      *reply->mutable_kernel() = std::move(found->kernel);
      reply->set_resizable_module(std::move(found->resizable_module));
    }
    return ToGrpc(found.status());
  }

#define FORWARD(Call, Request, Reply)                                                 \
  grpc::Status Call(grpc::ServerContext* /*context*/, const worker::Request* request, \
                    worker::Reply* reply) override {                                  \
    return Answer(worker_.Call(*request), reply);                                     \
  }
  FORWARD(Describe, Empty, DescribeReply)
  FORWARD(Wake, Empty, Empty)
  FORWARD(BuildBlob, BuildBlobRequest, Blob)
  FORWARD(Open, OpenRequest, Session)
  FORWARD(Supply, SupplyRequest, Empty)
  FORWARD(Close, Session, Empty)
  FORWARD(Compile, CompileRequest, CompileReply)
  FORWARD(MakeReference, VariantRequest, ReferenceReply)
  FORWARD(Measure, MeasureRequest, MeasureReply)
  FORWARD(GetBlob, VariantRequest, Blob)
  FORWARD(Follow, FollowRequest, FollowReply)
  FORWARD(Run, RunRequest, RunReply)
#undef FORWARD

 private:
  DeviceWorker worker_;
};

}  // namespace

void RunWorker(int socket_fd, uint32_t device) {
  WorkerService service(device);
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(-1).RegisterService(&service);
  // Keeps threads, rather than starting one for each call.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  fcntl(socket_fd, F_SETFL, fcntl(socket_fd, F_GETFL) | O_NONBLOCK);
  grpc::AddInsecureChannelFromFd(server.get(), dup(socket_fd));

  pollfd hang_up = {.fd = socket_fd, .events = POLLRDHUP};
  while (poll(&hang_up, 1, -1) <= 0) {
  }
  // No destructor runs, since one could wait for a kernel that hangs.
  _exit(0);
}

}  // namespace wgtune::device
