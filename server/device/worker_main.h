#pragma once

namespace wgtune::device {

// Opens the best Vulkan device and serves wgtune.worker.Worker on `socket_fd`, one end of a
// socketpair. Ends the process as soon as the other end is closed.
[[noreturn]] void RunWorker(int socket_fd);

}  // namespace wgtune::device
