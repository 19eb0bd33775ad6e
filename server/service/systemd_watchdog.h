#pragma once

#include <filesystem>
#include <thread>

namespace wgtune::service {

// Feeds systemd's watchdog, if it has one for this process, for as long as the thread lives and
// the daemon answers a client's call at `socket`. Such a call needs the reception, gRPC, the store
// and the job queue, so systemd restarts a daemon in which any of them is stuck.
std::jthread StartWatchdog(const std::filesystem::path& socket);

}  // namespace wgtune::service
