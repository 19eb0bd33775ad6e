#pragma once

#include <cstdint>

namespace wgtune::device {

// Opens a Vulkan device, of which 0 is the best, and serves wgtune.worker.Worker on `socket_fd`,
// one end of a socketpair. Ends the process as soon as the other end is closed.
[[noreturn]] void RunWorker(int socket_fd, uint32_t device);

}  // namespace wgtune::device
