#include "server/service/listener.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include <cstring>

#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::service {
namespace {

absl::StatusOr<UniqueFd> LockSocketPath(const std::filesystem::path& path) {
  const std::string name = path.string() + ".lock";
  UniqueFd lock(open(name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) {
    return Error(absl::StatusCode::kFailedPrecondition, "cannot open the socket's lock {}: {}",
                 name, std::strerror(errno));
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

absl::StatusOr<std::filesystem::path> PathOfPassedSocket(int count) {
  sockaddr_un address = {};
  socklen_t size = sizeof(address) - 1;
  if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0 ||
      getsockname(SD_LISTEN_FDS_START, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      address.sun_path[0] == '\0') {
    return BadInput("the socket unit must have one ListenStream, with a path; for TCP, see --tcp");
  }
  return std::filesystem::path(address.sun_path);
}

absl::Status MakeSocketFolder(const std::filesystem::path& folder, bool shared) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error) && shared) chmod(folder.c_str(), 0755);
  if (error) return BadInput("cannot create the folder {}: {}", folder.string(), error.message());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const std::filesystem::path& path,
                                                         bool shared) {
  if (const int count = sd_listen_fds(/*unset_environment=*/1); count > 0) {
    ASSIGN_OR_RETURN(std::filesystem::path passed, PathOfPassedSocket(count));
    fcntl(SD_LISTEN_FDS_START, F_SETFL, O_NONBLOCK);
    return std::unique_ptr<Listener>(
        new Listener(std::move(passed), {}, UniqueFd(SD_LISTEN_FDS_START)));
  }
  RETURN_IF_ERROR(MakeSocketFolder(path.parent_path(), shared));
  struct stat found = {};
  if (lstat(path.c_str(), &found) == 0 && !S_ISSOCK(found.st_mode)) {
    return BadInput("{} exists and is not a socket; give --socket another path", path.string());
  }
  ASSIGN_OR_RETURN(UniqueFd lock, LockSocketPath(path));
  unlink(path.c_str());
  ASSIGN_OR_RETURN(UniqueFd socket, endpoint::Listen(path));
  if (shared) chmod(path.c_str(), 0666);
  return std::unique_ptr<Listener>(new Listener(path, std::move(lock), std::move(socket)));
}

absl::StatusOr<UniqueFd> Listener::Accept() {
  UniqueFd client(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!client.valid()) {
    if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return UniqueFd();
    return Error(absl::StatusCode::kResourceExhausted, "cannot take another client: {}",
                 std::strerror(errno));
  }
  return client;
}

void Listener::Close() {
  if (socket_.valid() && lock_.valid()) unlink(path_.c_str());
  socket_ = UniqueFd();
}

}  // namespace wgtune::service
