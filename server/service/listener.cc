#include "server/service/listener.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstring>

#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::service {
namespace {

absl::StatusOr<UniqueFd> LockSocketPath(const std::filesystem::path& path) {
  const std::string name = path.string() + ".lock";
  UniqueFd lock(open(name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) {
    return Error(absl::StatusCode::kFailedPrecondition, "cannot listen on {}: {}", path.string(),
                 std::strerror(errno));
  }
  // A daemon that holds the lock and does not listen is on its way in or out, so it is waited for.
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (!endpoint::Dial(path).ok() && absl::Now() < deadline) {
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return Error(absl::StatusCode::kAlreadyExists,
               "a daemon is already running on {}; use it, or give this one another --socket",
               path.string());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const std::filesystem::path& path) {
  struct stat found = {};
  if (lstat(path.c_str(), &found) == 0 && !S_ISSOCK(found.st_mode)) {
    return BadInput("{} exists and is not a socket; give --socket another path", path.string());
  }
  ASSIGN_OR_RETURN(UniqueFd lock, LockSocketPath(path));
  unlink(path.c_str());
  ASSIGN_OR_RETURN(UniqueFd socket, endpoint::Listen(path));
  return std::unique_ptr<Listener>(new Listener(path, std::move(lock), std::move(socket)));
}

absl::StatusOr<Listener::Client> Listener::Accept() {
  UniqueFd client(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!client.valid()) {
    if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return Client();
    return Error(absl::StatusCode::kResourceExhausted, "cannot take another client: {}",
                 std::strerror(errno));
  }
  ucred peer = {.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof(peer);
  getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (peer.uid == 0 || peer.uid == geteuid()) return Client{std::move(client), {peer.uid, true}};
  spdlog::warn("refused process {} of user {}", peer.pid, peer.uid);
  return Client();
}

void Listener::Close() {
  if (socket_.valid()) unlink(path_.c_str());
  socket_ = UniqueFd();
}

}  // namespace wgtune::service
