#include <absl/strings/str_join.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/job/printable.h"
#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"

namespace wgtune::cli {
namespace {

std::string DeviceText(size_t place, const v1::Device& device) {
  const v1::Limits& limits = device.limits();
  std::string subgroups = fmt::to_string(limits.subgroup_size());
  if (limits.subgroup_sizes_size() > 1) {
    subgroups += "; a job can choose from " + absl::StrJoin(limits.subgroup_sizes(), ", ");
  }
  Table table({"", ""});
  table.Add(
      {"type", fmt::format("{}, {}", EnumText(device.type()), BytesText(device.memory_bytes()))});
  table.Add({"driver", fmt::format("{}, Vulkan {}", device.driver(), device.api_version())});
  table.Add({"workgroup", fmt::format("up to {} invocations, within {}", limits.max_invocations(),
                                      absl::StrJoin(limits.max_local(), "x"))});
  table.Add({"subgroup", subgroups});
  table.Add({"shared memory", BytesText(limits.max_shared_bytes())});
  return fmt::format("{}: {}{}\n{}", place, Printable(device.name()),
                     device.selected() ? " (the default)" : "", table.Render("  "));
}

std::string StatusText(const v1::DaemonStatus& status) {
  Table table({"", ""});
  table.Add({"daemon", fmt::format("wgtuned {}, pid {}, up {}", status.version(), status.pid(),
                                   TimeText(1e6 * status.uptime_s()))});
  table.Add({"socket", status.socket()});
  table.Add({"database", status.database()});
  table.Add(
      {"device", status.device().empty() ? "none: " + status.device_error() : status.device()});
  table.Add({"worker", fmt::format("pid {}, {}, {} built, {}", status.worker_pid(),
                                   Counted(status.worker_restarts(), "restart"),
                                   Counted(status.pipelines_built(), "pipeline"),
                                   Counted(status.dispatch_streams(), "dispatch stream"))});
  table.Add(
      {"jobs",
       fmt::format("{} running, {} queued",
                   status.running_job() == 0 ? "none" : fmt::format("job {}", status.running_job()),
                   status.queued_jobs())});
  table.Add({"pins", fmt::to_string(status.pins())});
  Table caches({"CACHE", ">USED", ">LIMIT"});
  for (const v1::DaemonStatus::Cache& cache : status.caches()) {
    const auto amount = [&](uint64_t count) {
      return cache.unit() == "bytes" ? BytesText(count) : fmt::to_string(count);
    };
    caches.Add({cache.name(), amount(cache.used()), amount(cache.limit())});
  }
  return table.Render() + "\n" + caches.Render();
}

}  // namespace

absl::Status ListDevices(Session& session, const Arguments& /*arguments*/) {
  ASSIGN_OR_RETURN(const auto reply, session.daemon().Call(&Stub::ListDevices, {}));
  std::vector<std::string> texts;
  for (const v1::Device& device : reply.devices())
    texts.push_back(DeviceText(texts.size(), device));
  session.Print(reply, absl::StrJoin(texts, "\n"));
  if (texts.empty()) return absl::FailedPreconditionError("the daemon finds no Vulkan device");
  return absl::OkStatus();
}

absl::Status ShowStatus(Session& session, const Arguments& /*arguments*/) {
  ASSIGN_OR_RETURN(const auto status, session.daemon().Call(&Stub::GetStatus, {}));
  session.Print(status, StatusText(status));
  return absl::OkStatus();
}

}  // namespace wgtune::cli
