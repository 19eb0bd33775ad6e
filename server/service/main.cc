#include <absl/synchronization/mutex.h>

#include <string_view>

#include "kernel/status/errors.h"
#include "server/device/worker_main.h"
#include "server/service/daemon.h"
#include "server/service/flags.h"
#include "server/service/logging.h"
#include "server/service/worker_launch.h"

int main(int argc, char** argv) {
  namespace service = wgtune::service;
  // Debian builds Abseil with this debugging aid on, and gRPC pays for it at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (argc == 3 && std::string_view(argv[1]) == service::kWorkerFlag) {
    service::BecomeWorker();
    wgtune::device::RunWorker(service::kWorkerFd, std::stoul(argv[2]));
  }

  constexpr int kUsageStatus = 2;
  auto settings = service::ReadSettings(argc, argv);
  if (!settings.ok()) {
    service::ReportFatal(wgtune::MessageOf(settings.status()));
    return kUsageStatus;
  }
  if (!*settings) return 0;
  const absl::Status status = service::RunDaemon(**std::move(settings));
  if (status.ok()) return 0;
  service::ReportFatal(wgtune::MessageOf(status));
  return absl::IsInvalidArgument(status) ? kUsageStatus : 1;
}
