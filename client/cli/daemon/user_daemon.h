#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <filesystem>

#include "kernel/endpoint/unique_fd.h"

namespace wgtune::cli {

// The user's own wgtuned, which the first command starts and which exits when idle.
class UserDaemon {
 public:
  // Returns at once. Of several that are started together, all but one exit.
  static absl::StatusOr<UserDaemon> Start(const std::filesystem::path& socket);

  // Waits until this daemon or a rival listens. Unavailable, with the daemon's words, if none does.
  absl::StatusOr<UniqueFd> AwaitConnection() const;
  // The end of the log of a daemon that is going or gone.
  std::string LastWords() const;

 private:
  std::filesystem::path socket_;
  std::filesystem::path log_;
  // Where this daemon began to write.
  off_t log_start_ = 0;
  pid_t pid_ = 0;
};

}  // namespace wgtune::cli
