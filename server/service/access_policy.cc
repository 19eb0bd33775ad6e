#include "server/service/access_policy.h"

#include <absl/strings/numbers.h>
#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include "kernel/status/errors.h"

namespace wgtune::service {
namespace {

// The supplementary groups that the peer had when it connected.
std::vector<gid_t> PeerGroups(int connection) {
  // The first call only learns the size.
  socklen_t size = 0;
  getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) groups.clear();
  return groups;
}

}  // namespace

absl::StatusOr<AccessPolicy> AccessPolicy::Make(const std::string& group) {
  AccessPolicy policy;
  if (group.empty()) return policy;
  if (gid_t id = 0; absl::SimpleAtoi(group, &id)) {
    policy.tuners_ = id;
  } else if (const auto* entry = getgrnam(group.c_str())) {
    policy.tuners_ = entry->gr_gid;
  } else {
    return BadInput("there is no group `{}`; run systemd-sysusers, or give --group another", group);
  }
  return policy;
}

absl::StatusOr<Caller> AccessPolicy::Identify(int connection) const {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return absl::PermissionDeniedError("refused a client without credentials");
  }
  Caller caller = {.uid = peer.uid};
  if (caller.sees_all()) {
    caller.may_tune = true;
  } else if (tuners_) {
    caller.may_tune =
        peer.gid == *tuners_ || std::ranges::count(PeerGroups(connection), *tuners_) > 0;
  } else {
    return Error(absl::StatusCode::kPermissionDenied, "refused process {} of user {}", peer.pid,
                 peer.uid);
  }
  return caller;
}

absl::StatusOr<uint32_t> UserId(const std::string& user) {
  if (uint32_t id = 0; absl::SimpleAtoi(user, &id) && id != Caller::kUnknown) return id;
  if (const passwd* entry = getpwnam(user.c_str())) return entry->pw_uid;
  return BadInput("there is no user `{}`; give a user's name or number", user);
}

}  // namespace wgtune::service
