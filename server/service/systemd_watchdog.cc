#include "server/service/systemd_watchdog.h"

#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <condition_variable>

#include "kernel/endpoint/channel.h"
#include "kernel/status/grpc_status.h"
#include "wgtune/v1/tuner.grpc.pb.h"

namespace wgtune::service {
namespace {

absl::Status CallSelf(const std::filesystem::path& socket, std::chrono::microseconds patience,
                      const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto channel, endpoint::Connect(socket));
  grpc::ClientContext context;
  context.set_deadline(gpr_time_from_micros(patience.count(), GPR_TIMESPAN));
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  v1::ListRequest request;
  request.set_page_size(1);
  v1::ListJobsReply reply;
  const absl::Status status =
      FromGrpc(v1::Tuner::NewStub(channel)->ListJobs(&context, request, &reply));
  // Any other error is an answer, about which a restart would do nothing.
  return absl::IsDeadlineExceeded(status) || absl::IsUnavailable(status) ? status
                                                                         : absl::OkStatus();
}

}  // namespace

std::jthread StartWatchdog(const std::filesystem::path& socket) {
  uint64_t limit_us = 0;
  if (sd_watchdog_enabled(0, &limit_us) <= 0) return {};
  const std::chrono::microseconds period(limit_us / 3);
  return std::jthread([socket, period](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    while (!stopped.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
      if (const absl::Status status = CallSelf(socket, period, stop); status.ok()) {
        sd_notify(0, "WATCHDOG=1");
      } else {
        spdlog::error("the daemon does not answer its own call: {}", MessageOf(status));
      }
    }
  });
}

}  // namespace wgtune::service
