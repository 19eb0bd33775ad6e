#include "server/service/status_report.h"

#include <unistd.h>

#include "storage/usage.h"

namespace wgtune::service {

absl::StatusOr<v1::DaemonStatus> ReportStatus(Parts& parts) {
  const Settings& settings = parts.settings;
  v1::DaemonStatus status;
  status.set_version(settings.version);
  status.set_pid(getpid());
  status.set_socket(settings.socket.string());
  status.set_database(parts.store.path().string());

  worker::DescribeReply counters;
  const auto devices = parts.supervisor.Known(absl::Seconds(20));
  if (const auto process = parts.supervisor.Any(); process.ok()) {
    status.set_worker_pid((*process)->pid());
    if (devices.ok()) counters = (*process)->Counters();
  }
  if (devices.ok()) status.set_device((*devices)->selected.name());
  status.set_device_error(MessageOf(devices.status()));
  status.set_worker_restarts(parts.workers.restarts());
  status.set_pipelines_built(counters.pipelines_built() + parts.workers.PipelinesBuiltByOthers());
  status.set_live_pipelines(counters.live_pipelines());
  status.set_dispatch_streams(parts.dispatch_streams.open());
  status.set_uptime_s(absl::ToDoubleSeconds(absl::Now() - parts.started));

  const std::vector<uint32_t> running = parts.queue.running_ids();
  if (!running.empty()) status.set_running_job(running.front());
  ASSIGN_OR_RETURN(const storage::Usage usage, parts.store.Read(storage::GetUsage));
  status.set_queued_jobs(usage.unfinished_jobs -
                         std::min<uint64_t>(usage.unfinished_jobs, running.size()));
  status.set_pins(usage.pins);

  const auto add_cache = [&](const char* name, const char* unit, uint64_t used, uint64_t limit) {
    v1::DaemonStatus::Cache& cache = *status.add_caches();
    cache.set_name(name);
    cache.set_unit(unit);
    cache.set_used(used);
    cache.set_limit(limit);
  };
  add_cache("pipelines", "entries", counters.shared_pipelines(), counters.shared_pipeline_limit());
  add_cache("blobs", "bytes", usage.blob_bytes, settings.max_blob_bytes);
  add_cache("uploads", "bytes", usage.spare_upload_bytes, settings.max_spare_upload_bytes);
  add_cache("kernels", "entries", parts.kernels.recent().size(), parts.kernels.recent().limit());
  add_cache("look-ups", "entries", parts.look_ups.size(), parts.look_ups.limit());
  add_cache("old jobs", "entries", usage.old_jobs, settings.max_old_jobs);
  add_cache("dispatch timings", "entries", usage.dispatches, settings.max_dispatch_timings);
  return status;
}

}  // namespace wgtune::service
