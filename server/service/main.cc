#include <absl/synchronization/mutex.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <string_view>

#include "server/device/worker_main.h"
#include "server/service/daemon.h"
#include "server/service/worker_launch.h"

namespace {

constexpr int kUsageStatus = 2;

void DefineFlags(CLI::App& app, wgtune::service::Settings& settings) {
  app.set_version_flag("--version", settings.version);
  app.add_option("--socket", settings.socket, "The unix socket to listen on; the user's by default")
      ->type_name("PATH");
  app.add_option("--db", settings.database, "The SQLite database; the user's by default")
      ->type_name("PATH");
  app.add_option("--idle-exit", settings.idle_exit_s,
                 "Exit after this long with no client and no job; never by default")
      ->option_text("SECONDS")
      ->check(CLI::Range(0.0, 1e6));

  app.option_defaults()->always_capture_default()->group("Limits");
  app.add_option("--worker-timeout", settings.worker_timeout_s,
                 "Seconds that one step on the device may take")
      ->check(CLI::Range(0.001, 1e6));
  app.add_option("--max-blob-bytes", settings.max_blob_bytes, "Pipeline cache data to keep")
      ->transform(CLI::AsSizeValue(false).description(""));
  app.add_option("--max-upload-bytes", settings.max_spare_upload_bytes,
                 "Modules and inputs to keep that no pin or unfinished job needs")
      ->transform(CLI::AsSizeValue(false).description(""));
  app.add_option("--upload-grace", settings.upload_grace_s,
                 "Seconds after its last use for which an upload is never evicted");
  app.add_option("--max-old-jobs", settings.max_old_jobs, "Finished jobs to keep that no pin needs")
      ->check(CLI::Range(uint64_t{1}, uint64_t{INT64_MAX}).description(""));
  app.add_option("--max-dispatch-timings", settings.max_dispatch_timings,
                 "Timings of Dispatch calls to keep");
}

}  // namespace

int main(int argc, char** argv) {
  namespace service = wgtune::service;
  // Debian builds Abseil with this debugging aid on, and gRPC pays for it at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (argc == 2 && std::string_view(argv[1]) == service::kWorkerFlag) {
    service::BecomeWorker();
    wgtune::device::RunWorker(service::kWorkerFd);
  }

  service::Settings settings = {.version = WGTUNE_VERSION};
  CLI::App app("Tunes the workgroup sizes of Vulkan compute kernels, and serves the results.",
               "wgtuned");
  DefineFlags(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageStatus;
  }

  const absl::Status status = service::RunDaemon(std::move(settings));
  if (!status.ok()) fmt::print(stderr, "wgtuned: {}\n", std::string(status.message()));
  return status.ok() ? 0 : 1;
}
