#pragma once

#include <memory>
#include <vector>

#include "server/service/access_policy.h"
#include "server/service/listener.h"
#include "server/service/rpc_server.h"

namespace wgtune::service {

// Takes clients from the socket, and hands each to the server for what it may do.
class Reception {
 public:
  Reception(Parts& parts, Listener& listener, AccessPolicy policy,
            std::unique_ptr<RpcServer> tuners)
      : parts_(parts), listener_(listener), policy_(policy), tuners_(std::move(tuners)) {}

  // Returns once `stop_fd` is readable, or the daemon has been idle for long enough.
  void Run(int stop_fd);

 private:
  // gRPC does not say when a connection ends, so a second descriptor of each is watched here.
  struct Visitor {
    UniqueFd connection;
    Caller caller;
  };

  absl::Status Admit(UniqueFd connection);
  // How much longer to wait for a client before the daemon should exit.
  absl::Duration PatienceLeft() const;

  Parts& parts_;
  Listener& listener_;
  const AccessPolicy policy_;
  const std::unique_ptr<RpcServer> tuners_;
  // Started for the first guest.
  std::unique_ptr<RpcServer> guests_;
  std::vector<Visitor> visitors_;
  absl::Time last_left_ = absl::Now();
};

}  // namespace wgtune::service
