#include <wgtune/wgtune.h>

#include <exception>

#include "client/lib/launcher.h"
#include "kernel/status/errors.h"

struct WgtuneConnection {
  std::shared_ptr<wgtune::lib::DaemonLink> link;
};

struct WgtuneContext : wgtune::lib::SharedContext {};

struct WgtuneKernel : wgtune::lib::Launcher {
  using Launcher::Launcher;
};

namespace wgtune::lib {
namespace {

constexpr uint32_t kDefaultTimeoutMs = 40;
constexpr uint32_t kDefaultMaxPipelines = 256;
constexpr uint32_t kDefaultMaxLookUps = 4096;

thread_local std::string last_error;

WgtuneResult Report(const absl::Status& status) {
  last_error = MessageOf(status);
  if (status.code() == kCompileRequired) return WGTUNE_COMPILE_REQUIRED;
  return absl::IsInvalidArgument(status) ? WGTUNE_INVALID_ARGUMENT : WGTUNE_FAILED;
}

// Hands what `make` returns to a C caller, who can take neither a status nor an exception.
template <typename T, typename Make>
WgtuneResult Deliver(bool has_arguments, T** out, Make make) {
  if (out != nullptr) *out = nullptr;
  try {
    if (!has_arguments || out == nullptr) return Report(BadInput("an argument is null"));
    auto made = make();
    if (!made.ok()) return Report(made.status());
    *out = made->release();
    return WGTUNE_OK;
  } catch (const std::exception& exception) {
    return Report(absl::InternalError(exception.what()));
  }
}

template <typename T>
using Made = absl::StatusOr<std::unique_ptr<T>>;

uint32_t OrDefault(uint32_t value, uint32_t fallback) { return value != 0 ? value : fallback; }

std::shared_ptr<DaemonLink> MakeLink(const WgtuneConnectionInfo& info) {
  return std::make_shared<DaemonLink>(
      info.socket != nullptr ? info.socket : "",
      std::chrono::milliseconds(OrDefault(info.timeout_ms, kDefaultTimeoutMs)));
}

Made<WgtuneContext> MakeContext(const WgtuneContextInfo& info) {
  auto context = std::make_unique<WgtuneContext>();
  ASSIGN_OR_RETURN(context->device, HostDevice::Describe(info));
  context->link = info.connection != nullptr ? info.connection->link : MakeLink({});
  context->cache =
      std::make_shared<LaunchCache>(OrDefault(info.max_pipelines, kDefaultMaxPipelines),
                                    OrDefault(info.max_look_ups, kDefaultMaxLookUps));
  return context;
}

Made<WgtuneKernel> MakeKernel(const WgtuneContext& context, const WgtuneKernelInfo& info) {
  ASSIGN_OR_RETURN(HostKernel kernel, HostKernel::Read(info, *context.device));
  return std::make_unique<WgtuneKernel>(context, std::move(kernel));
}

const ReadyLaunch* Ready(const WgtuneLaunch* launch) {
  return static_cast<const ReadyLaunch*>(launch);
}

}  // namespace
}  // namespace wgtune::lib

namespace lib = wgtune::lib;

const char* WgtuneLastError() { return lib::last_error.c_str(); }

WgtuneResult WgtuneCreateConnection(const WgtuneConnectionInfo* info,
                                    WgtuneConnection** connection) {
  return lib::Deliver(true, connection, [&]() -> lib::Made<WgtuneConnection> {
    return std::make_unique<WgtuneConnection>(
        WgtuneConnection{lib::MakeLink(info != nullptr ? *info : WgtuneConnectionInfo{})});
  });
}

void WgtuneDestroyConnection(WgtuneConnection* connection) { delete connection; }

WgtuneResult WgtuneCreateContext(const WgtuneContextInfo* info, WgtuneContext** context) {
  return lib::Deliver(info != nullptr, context, [&] { return lib::MakeContext(*info); });
}

void WgtuneDestroyContext(WgtuneContext* context) { delete context; }

WgtuneStatistics WgtuneGetStatistics(const WgtuneContext* context) {
  WgtuneStatistics statistics = context->cache->Statistics();
  statistics.connected = context->link->connected() ? VK_TRUE : VK_FALSE;
  return statistics;
}

WgtuneResult WgtuneCreateKernel(WgtuneContext* context, const WgtuneKernelInfo* info,
                                WgtuneKernel** kernel) {
  return lib::Deliver(context != nullptr && info != nullptr, kernel,
                      [&] { return lib::MakeKernel(*context, *info); });
}

void WgtuneDestroyKernel(WgtuneKernel* kernel) { delete kernel; }

WgtuneResult WgtuneAcquireLaunch(WgtuneKernel* kernel, const WgtuneProblem* problem,
                                 const WgtuneLaunch** launch) {
  return lib::Deliver(kernel != nullptr && problem != nullptr, launch,
                      [&] { return kernel->Acquire(*problem); });
}

void WgtuneRetainLaunch(const WgtuneLaunch* launch) {
  if (launch != nullptr) lib::Ready(launch)->Retain();
}

void WgtuneReleaseLaunch(const WgtuneLaunch* launch) {
  if (launch != nullptr) lib::ReadyLaunch::Releaser()(lib::Ready(launch));
}

void WgtuneRecordLaunch(const WgtuneLaunch* launch, VkCommandBuffer commands) {
  lib::Ready(launch)->Record(commands);
}
