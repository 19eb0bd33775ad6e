#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace wgtune::endpoint {

// $WGTUNE_SYSTEM_SOCKET, or /run/wgtune/wgtune.sock.
std::filesystem::path SystemSocket();

// wgtune.sock in $XDG_RUNTIME_DIR/wgtune, or in /tmp/wgtune-UID without that variable. Creates the
// folder, and refuses one that another user owns or can enter.
absl::StatusOr<std::filesystem::path> UserSocket();

// wgtune/wgtune.db in $XDG_STATE_HOME, or in ~/.local/state without that variable. Creates nothing.
absl::StatusOr<std::filesystem::path> UserDatabase();

// wgtune/wgtuned.toml in $XDG_CONFIG_HOME, or in ~/.config without that variable; empty with
// neither.
std::filesystem::path UserConfig();

struct Location {
  std::filesystem::path socket;
  // Nothing named a socket and no system daemon listens, so a client may start the user's daemon.
  bool is_users = false;
  // Nothing named a socket, and the system's takes connections.
  bool is_systems = false;
};

// Where a client looks for the daemon: `named` unless it is empty, else $WGTUNE_SOCKET, else the
// system socket if it takes connections, else the user's. Never blocks.
absl::StatusOr<Location> Locate(const std::string& named);

}  // namespace wgtune::endpoint
