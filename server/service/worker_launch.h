#pragma once

#include <sys/prctl.h>

#include <csignal>

namespace wgtune::service {

// A worker is the daemon's own executable, run with this flag and its device's number, and with its
// socket on this descriptor.
inline constexpr char kWorkerFlag[] = "--device-worker";
inline constexpr int kWorkerFd = 3;

// The first thing that a worker does. It also ends by itself once its socket is closed, which
// covers a daemon that died before this call.
inline void BecomeWorker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "wgtune-worker");
}

}  // namespace wgtune::service
