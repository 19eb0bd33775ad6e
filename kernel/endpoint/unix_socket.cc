#include "kernel/endpoint/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

#include "kernel/status/errors.h"

namespace wgtune::endpoint {
namespace {

// A new socket on which `attach` (bind or connect) has succeeded.
absl::StatusOr<UniqueFd> Attached(const std::filesystem::path& path,
                                  int (*attach)(int, const sockaddr*, socklen_t)) {
  const auto failure = [] { return absl::UnavailableError(std::strerror(errno)); };
  sockaddr_un address = {.sun_family = AF_UNIX};
  std::string name = path.string();
  UniqueFd folder;
  if (name.size() >= sizeof(address.sun_path) && path.has_parent_path()) {
    // An address holds 107 bytes, so a deep folder is reached through a descriptor.
    folder = UniqueFd(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
    if (!folder.valid()) return failure();
    name = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  }
  if (name.size() >= sizeof(address.sun_path)) return BadInput("the file's name is too long");
  name.copy(address.sun_path, name.size());

  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid() ||
      attach(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    return failure();
  }
  return fd;
}

int BindAndListen(int fd, const sockaddr* address, socklen_t size) {
  return bind(fd, address, size) != 0 ? -1 : listen(fd, SOMAXCONN);
}

}  // namespace

absl::StatusOr<UniqueFd> Dial(const std::filesystem::path& path) {
  return Within("no daemon at " + path.string(), Attached(path, connect));
}

absl::StatusOr<UniqueFd> Listen(const std::filesystem::path& path) {
  return Within("cannot listen on " + path.string(), Attached(path, BindAndListen));
}

}  // namespace wgtune::endpoint
