#pragma once

#include <cstdint>
#include <string>

#include "kernel/endpoint/unique_fd.h"

namespace grpc {
class ServerContext;
}

namespace wgtune::service {

// Who is at the other end of a call.
struct Caller {
  static constexpr uint32_t kUnknown = UINT32_MAX;

  // From the peer's credentials, or from the configuration's entry for its certificate.
  uint32_t uid = kUnknown;
  // May do more than look up.
  bool may_tune = false;

  // Root and the daemon's own user, who could read the database anyway.
  bool sees_all() const;

  bool operator==(const Caller&) const = default;
};

// Thread-safe. A call over a connection that was never introduced gets the default Caller.
Caller CallerOf(const grpc::ServerContext& context);

// Returns the duplicate of `connection` to hand to gRPC; not valid if descriptors have run out.
//
// gRPC names a connection only by its descriptor's number, and a call may outlive its connection.
// So a number, once it has stood for one caller, never stands for another in this process.
UniqueFd IntroduceConnection(int connection, const Caller& caller);

// From now on, a TLS client whose verified certificate has this common name is `caller`.
void IntroduceCertificate(const std::string& common_name, const Caller& caller);

}  // namespace wgtune::service
