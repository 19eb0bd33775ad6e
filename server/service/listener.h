#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "kernel/endpoint/unique_fd.h"

namespace wgtune::service {

// The daemon's socket. gRPC's own listener would take over the path of a live daemon, and does not
// tell who has connected.
class Listener {
 public:
  // Takes the socket that systemd has passed, if any. Otherwise locks the path, through PATH.lock,
  // for as long as this lives. It replaces a socket that a dead daemon left, and nothing else.
  // All users can connect to a `shared` one.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const std::filesystem::path& path,
                                                        bool shared);
  ~Listener() { Close(); }

  // Readable when a client is waiting.
  int fd() const { return socket_.get(); }

  const std::filesystem::path& path() const { return path_; }

  // A non-blocking connection. Not valid if none was waiting; an error if the process can take no
  // more for now.
  absl::StatusOr<UniqueFd> Accept();

  // Removes the socket unless it is systemd's, and keeps the lock.
  void Close();

 private:
  Listener(std::filesystem::path path, UniqueFd lock, UniqueFd socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}

  const std::filesystem::path path_;
  // Not valid for systemd's socket.
  const UniqueFd lock_;
  UniqueFd socket_;
};

}  // namespace wgtune::service
