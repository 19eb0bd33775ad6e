#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <optional>
#include <string>

#include "server/service/caller.h"

namespace wgtune::service {

// Decides from a connection's peer credentials who is let in, and who may tune.
class AccessPolicy {
 public:
  // With an empty `group`, admits only root and the daemon's own user. Otherwise admits everyone,
  // and lets that group, given by name or number, tune too.
  static absl::StatusOr<AccessPolicy> Make(const std::string& group);

  bool shared() const { return tuners_.has_value(); }

  // PermissionDenied for a peer that is not let in.
  absl::StatusOr<Caller> Identify(int connection) const;

 private:
  std::optional<gid_t> tuners_;
};

// The id of a user, given by name or number.
absl::StatusOr<uint32_t> UserId(const std::string& user);

}  // namespace wgtune::service
