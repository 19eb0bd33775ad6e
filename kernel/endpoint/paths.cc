#include "kernel/endpoint/paths.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::endpoint {
namespace {

// Empty if it is not set. A set-uid program that links the library sees none.
std::filesystem::path PathVariable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

absl::Status MakePrivateFolder(const std::filesystem::path& folder) {
  struct stat found = {};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &found) != 0) {
    return Error(absl::StatusCode::kUnavailable, "cannot create {}: {}; name a socket instead",
                 folder.string(), std::strerror(errno));
  }
  if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() ||
      (found.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return Error(absl::StatusCode::kPermissionDenied,
                 "{} is not a folder of yours alone; remove it, or name a socket instead",
                 folder.string());
  }
  return absl::OkStatus();
}

}  // namespace

std::filesystem::path SystemSocket() {
  const std::filesystem::path named = PathVariable("WGTUNE_SYSTEM_SOCKET");
  return named.empty() ? "/run/wgtune/wgtune.sock" : named;
}

absl::StatusOr<std::filesystem::path> UserSocket() {
  // The XDG specification has relative paths ignored.
  const std::filesystem::path runtime = PathVariable("XDG_RUNTIME_DIR");
  const std::filesystem::path folder =
      runtime.is_absolute() ? runtime / "wgtune"
                            : std::filesystem::path(fmt::format("/tmp/wgtune-{}", geteuid()));
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  return folder / "wgtune.sock";
}

absl::StatusOr<std::filesystem::path> UserDatabase() {
  std::filesystem::path state = PathVariable("XDG_STATE_HOME");
  if (!state.is_absolute()) state = PathVariable("HOME") / ".local/state";
  if (!state.is_absolute()) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "there is no place for the database: set HOME or XDG_STATE_HOME, or give wgtuned "
                 "--db");
  }
  return state / "wgtune/wgtune.db";
}

std::filesystem::path UserConfig() {
  std::filesystem::path folder = PathVariable("XDG_CONFIG_HOME");
  if (!folder.is_absolute()) folder = PathVariable("HOME") / ".config";
  return folder.is_absolute() ? folder / "wgtune/wgtuned.toml" : "";
}

absl::StatusOr<Location> Locate(const std::string& named) {
  if (!named.empty()) return Location{named};
  if (auto socket = PathVariable("WGTUNE_SOCKET"); !socket.empty()) return Location{socket};
  if (auto socket = SystemSocket(); Dial(socket).ok()) return Location{socket, false, true};
  ASSIGN_OR_RETURN(auto socket, UserSocket());
  return Location{std::move(socket), true};
}

}  // namespace wgtune::endpoint
