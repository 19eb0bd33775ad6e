#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/status/grpc_status.h"
#include "tests/text_message.h"
#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::e2e {

using Stub = v1::Tuner::Stub;

// The value of a result that must be OK.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// SPIR-V for Vulkan 1.1, unless `flags` say otherwise, from the text of a compute shader.
std::string CompileGlsl(const std::string& source, const std::vector<std::string>& flags = {});

// A connection to a daemon, with the calls that most tests need.
class Client {
 public:
  // Unavailable if no daemon listens at `socket`.
  absl::Status Connect(const std::filesystem::path& socket);
  void Attach(std::shared_ptr<grpc::Channel> channel);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  Stub& stub() const { return *stub_; }

  // A unary call, as in Call(&Stub::GetStatus, {}).
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                          Reply*),
                             const std::type_identity_t<Request>& request) const {
    grpc::ClientContext context;
    Reply reply;
    RETURN_IF_ERROR(FromGrpc((stub().*method)(&context, request, &reply)));
    return reply;
  }

  // Returns the content's SHA-256.
  std::string Upload(std::string_view content) const;
  // A spec, from its text format, for a shader that this compiles and uploads.
  v1::JobSpec SpecOf(const std::string& glsl, const std::string& spec_text) const;

  absl::StatusOr<v1::Job> Submit(const v1::JobSpec& spec, bool force = false) const;
  // Watches a job to its end, whichever that is.
  v1::Job Await(uint32_t job_id) const;
  // Submit, which must succeed, then Await.
  v1::Job Tune(const v1::JobSpec& spec, bool force = false) const;

  // The first 1,000, newest first.
  std::vector<v1::Pin> Pins() const;
  v1::DaemonStatus Status() const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace wgtune::e2e
