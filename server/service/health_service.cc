#include "server/service/health_service.h"

#include "grpc/health/v1/health.grpc.pb.h"

namespace wgtune::service {
namespace {

namespace health = grpc::health::v1;

class HealthService final : public health::Health::Service {
 public:
  explicit HealthService(PinFeed& feed) : feed_(feed) {}

  grpc::Status Check(grpc::ServerContext*, const health::HealthCheckRequest* request,
                     health::HealthCheckResponse* reply) override {
    if (!request->service().empty() && request->service() != "wgtune.v1.Tuner") {
      return {grpc::NOT_FOUND, "the daemon's service is wgtune.v1.Tuner"};
    }
    reply->set_status(health::HealthCheckResponse::SERVING);
    return grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const health::HealthCheckRequest* request,
                     grpc::ServerWriter<health::HealthCheckResponse>* writer) override {
    health::HealthCheckResponse reply;
    if (!Check(context, request, &reply).ok()) {
      reply.set_status(health::HealthCheckResponse::SERVICE_UNKNOWN);
    }
    writer->Write(reply);
    // The status never changes, so this only waits for the client or the daemon to go.
    feed_.Follow([](const v1::PinChange&) { return true; }, [&] { return context->IsCancelled(); });
    return {grpc::UNAVAILABLE, "the daemon is stopping"};
  }

 private:
  PinFeed& feed_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(PinFeed& feed) {
  return std::make_unique<HealthService>(feed);
}

}  // namespace wgtune::service
