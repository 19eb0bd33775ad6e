#include "server/service/reception.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

namespace wgtune::service {
namespace {

constexpr int kMaxConnectionsPerGuest = 1024;
// TCP connections are gRPC's alone, so their ends are looked for this often.
constexpr absl::Duration kTcpSweep = absl::Seconds(60);

// The watchdog's calls must not keep an idle daemon alive.
bool IsFromThisProcess(int connection) {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == getpid();
}

}  // namespace

absl::Status Reception::Admit(UniqueFd connection) {
  ASSIGN_OR_RETURN(const Caller caller, policy_.Identify(connection.get()));
  if (!caller.may_tune) {
    if (std::ranges::count(visitors_, caller, &Visitor::caller) >= kMaxConnectionsPerGuest) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "refused user {}, who has {} connections, which is the limit", caller.uid,
                   kMaxConnectionsPerGuest);
    }
    if (!guests_) {
      ASSIGN_OR_RETURN(guests_, RpcServer::Start(parts_, Audience::kGuests));
    }
  }
  UniqueFd twin = IntroduceConnection(connection.get(), caller);
  if (!twin.valid()) return absl::ErrnoToStatus(errno, "cannot take another client");
  if (!IsFromThisProcess(connection.get())) visitors_.push_back({std::move(connection), caller});
  (caller.may_tune ? tuners_ : guests_)->Serve(std::move(twin));
  return absl::OkStatus();
}

absl::Duration Reception::PatienceLeft() const {
  const absl::Duration idle_exit = absl::Seconds(parts_.settings.idle_exit_s);
  if (idle_exit == absl::ZeroDuration() || !visitors_.empty()) return absl::InfiniteDuration();
  const absl::Duration idle = absl::Now() - std::max(last_left_, parts_.queue.idle_since());
  return std::min(idle_exit - idle, idle_exit);
}

void Reception::Run(int stop_fd) {
  const bool has_tcp = !parts_.settings.tcp.address.empty();
  bool full = false;
  while (true) {
    absl::Duration wait = has_tcp ? kTcpSweep : PatienceLeft();
    if (wait <= absl::ZeroDuration()) return;
    if (full) wait = absl::Seconds(1);
    std::vector<pollfd> watched = {{stop_fd, POLLIN}, {full ? -1 : listener_.fd(), POLLIN}};
    for (const Visitor& visitor : visitors_)
      watched.push_back({visitor.connection.get(), POLLRDHUP});
    poll(watched.data(), watched.size(),
         wait == absl::InfiniteDuration() ? -1 : 1 + absl::ToInt64Milliseconds(wait));
    if (watched[0].revents != 0) return;
    if (has_tcp) parts_.feed.Nudge();

    full = false;
    for (size_t index = visitors_.size(); index-- > 0;) {
      if (watched[index + 2].revents == 0) continue;
      visitors_.erase(visitors_.begin() + index);
      last_left_ = absl::Now();
      parts_.feed.Nudge();
    }
    if (watched[1].revents == 0) continue;
    absl::StatusOr<UniqueFd> client = listener_.Accept();
    full = !client.ok();
    absl::Status status = client.status();
    if (client.ok() && client->valid()) status = Admit(*std::move(client));
    if (!status.ok()) spdlog::warn("{}", MessageOf(status));
  }
}

}  // namespace wgtune::service
