#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "kernel/endpoint/unique_fd.h"
#include "server/service/caller.h"

namespace wgtune::service {

// The daemon's socket. gRPC's own listener would take over the path of a live daemon, and does not
// tell who has connected.
class Listener {
 public:
  // Locks the path, through PATH.lock, for as long as this lives. It replaces a socket that a dead
  // daemon left, and nothing else.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const std::filesystem::path& path);
  ~Listener() { Close(); }

  // Readable when a client is waiting.
  int fd() const { return socket_.get(); }

  struct Client {
    UniqueFd connection;
    Caller caller;
  };

  // A non-blocking connection from the daemon's own user or root. Not valid if none was waiting or
  // it was another user's; an error if the process can take no more for now.
  absl::StatusOr<Client> Accept();

  // Removes the socket, and keeps the lock.
  void Close();

 private:
  Listener(std::filesystem::path path, UniqueFd lock, UniqueFd socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}

  const std::filesystem::path path_;
  const UniqueFd lock_;
  UniqueFd socket_;
};

}  // namespace wgtune::service
