#include "server/service/flags.h"

#include <absl/strings/numbers.h>

#include <CLI/CLI.hpp>

#include "kernel/endpoint/paths.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/manual/manual.h"
#include "kernel/status/errors.h"
#include "server/service/config_file.h"

namespace wgtune::service {
namespace {

constexpr char kSystemConfig[] = "/etc/wgtune/wgtuned.toml";
constexpr char kSystemDatabase[] = "/var/lib/wgtune/wgtune.db";
constexpr char kSystemGroup[] = "wgtune";
// Marks the options whose values, in the file, are relative to it.
constexpr char kPathType[] = "PATH";

// A bare port would mean every interface, which nobody should get without asking.
std::string CheckAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  const bool sound = colon != std::string::npos && colon > 0 &&
                     text.find('/') == std::string::npos &&
                     absl::SimpleAtoi(text.substr(colon + 1), &port) && port <= UINT16_MAX;
  return sound || text.empty() ? "" : "give HOST:PORT, such as 127.0.0.1:9464";
}

// CLI11's own check lets NaN through, and -1 for an unsigned number.
std::function<std::string(const std::string&)> Between(double least, double most) {
  return [=](const std::string& text) {
    double value = 0;
    const bool sound = absl::SimpleAtod(text, &value) && value >= least && value <= most;
    return sound ? "" : fmt::format("give a number from {} to {}", least, most);
  };
}

// Turns a size with a unit into bytes.
std::string ReadSize(std::string& text) {
  if (text.find_first_of("-.") == std::string::npos) return CLI::AsSizeValue(false)(text);
  return "give a whole number of a unit, such as 1536MiB";
}

void DefineBasics(CLI::App& app, Settings& settings) {
  app.add_option("--socket", settings.socket, "The unix socket to listen on; the user's by default")
      ->type_name(kPathType);
  app.add_option("--db", settings.database, "The SQLite database; the user's by default")
      ->type_name(kPathType);
  app.add_option("--idle-exit", settings.idle_exit_s,
                 "Exit after this long with no client and no job; never by default")
      ->option_text("SECONDS")
      ->check(Between(0.0, 1e6));
  app.add_option("--log-level", settings.log_level, "debug, info (the default), warning or error")
      ->option_text("LEVEL")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  app.add_option("--metrics", settings.metrics, "Serve Prometheus metrics here; off by default")
      ->option_text("HOST:PORT")
      ->check(CheckAddress);
}

void DefineAccess(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Access");
  app.add_option("--group", settings.group, "Let all users look up, and this group tune")
      ->type_name("GROUP");
  TcpSettings& tcp = settings.tcp;
  app.add_option("--tcp", tcp.address, "Also listen here, with mutual TLS; off by default")
      ->option_text("HOST:PORT")
      ->check(CheckAddress);
  app.add_option("--tls-cert", tcp.certificate, "The daemon's certificate chain")
      ->type_name(kPathType);
  app.add_option("--tls-key", tcp.key, "Its private key")->type_name(kPathType);
  app.add_option("--tls-client-ca", tcp.client_authority, "The authority that signs for clients")
      ->type_name(kPathType);
  app.add_option("--tls-client", tcp.clients,
                 "The common name of a client's certificate, and the user that it acts as")
      ->type_name("NAME=USER");
}

void DefineLimits(CLI::App& app, Settings& settings) {
  app.option_defaults()->always_capture_default()->group("Limits");
  const CLI::Validator size(ReadSize, "");
  app.add_option("--worker-timeout", settings.worker_timeout_s,
                 "Seconds that one step on the device may take")
      ->check(Between(0.001, 1e6));
  app.add_option("--worker-idle", settings.worker_idle_s,
                 "Seconds after which an unused worker of another user or device is ended")
      ->check(Between(0.1, 1e6));
  app.add_option("--time-slice", settings.time_slice_s,
                 "Seconds that a job searches before a new job may go first")
      ->check(Between(0.0, 1e6));
  app.add_option("--max-blob-bytes", settings.max_blob_bytes, "Pipeline cache data to keep")
      ->transform(size);
  app.add_option("--max-upload-bytes", settings.max_spare_upload_bytes,
                 "Modules and inputs to keep that no pin or unfinished job needs")
      ->transform(size);
  app.add_option("--upload-grace", settings.upload_grace_s,
                 "Seconds after its last use for which an upload is never evicted")
      ->check(Between(0, 1e9));
  app.add_option("--max-old-jobs", settings.max_old_jobs, "Finished jobs to keep that no pin needs")
      ->check(Between(1, 1e18));
  app.add_option("--max-dispatch-timings", settings.max_dispatch_timings,
                 "Timings of Dispatch calls to keep")
      ->check(Between(0, 1e18));
}

absl::Status ApplyEntry(CLI::App& app, const ConfigEntry& entry,
                        const std::filesystem::path& folder) {
  std::vector<std::string> keys;
  for (CLI::Option* option : app.get_options()) {
    if (!option->get_configurable()) continue;
    keys.push_back(option->get_lnames().front());
    if (keys.back() != entry.key) continue;
    if (option->count() > 0 || entry.values.empty()) return absl::OkStatus();
    try {
      for (const std::string& value : entry.values) {
        const bool is_path = option->get_type_name() == kPathType && !value.empty();
        if (is_path && value.starts_with('~')) {
          return BadInput("{}: {}: `~` is not expanded here; write the whole path", entry.place,
                          entry.key);
        }
        option->add_result(is_path ? (folder / value).string() : value);
      }
      option->run_callback();
    } catch (const CLI::Error& error) {
      return BadInput("{}: {}", entry.place, error.what());
    }
    return absl::OkStatus();
  }
  return BadInput("{}: unknown key `{}`; {}", entry.place, entry.key, NameHint(entry.key, keys));
}

}  // namespace

absl::StatusOr<std::optional<Settings>> ReadSettings(int argc, const char* const* argv) {
  Settings settings = {.version = WGTUNE_VERSION};
  std::filesystem::path config;
  bool system = false;
  CLI::App app("Tunes the workgroup sizes of Vulkan compute kernels, and serves the results.",
               "wgtuned");
  app.set_version_flag("--version", settings.version);
  AddManualFlags(app, 8, "wgtune(1)");
  app.add_flag("--system", system, "Default to the system's socket, database, group and file")
      ->configurable(false);
  app.add_option("--config", config, "The configuration file; the user's by default")
      ->type_name(kPathType)
      ->configurable(false);
  DefineBasics(app, settings);
  DefineAccess(app, settings);
  DefineLimits(app, settings);
  app.footer(fmt::format(R"(Flags override the keys of the same names in the configuration file:
  {} with --system
  ~/.config/wgtune/wgtuned.toml without

Exit status: 0 stopped, 1 could not start, 2 a bad flag or configuration.)",
                         kSystemConfig));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return BadInput("{}; see `wgtuned --help`", error.what());
  }

  const bool named = !config.empty();
  if (!named) config = system ? kSystemConfig : endpoint::UserConfig();
  const absl::StatusOr<std::vector<ConfigEntry>> entries = ReadConfigFile(config);
  if (entries.ok()) {
    for (const ConfigEntry& entry : *entries) {
      RETURN_IF_ERROR(ApplyEntry(app, entry, config.parent_path()));
    }
  } else if (named || !absl::IsNotFound(entries.status())) {
    return entries.status();
  }
  if (system) {
    if (settings.socket.empty()) settings.socket = endpoint::SystemSocket();
    if (settings.database.empty()) settings.database = kSystemDatabase;
    if (app.count("--group") == 0) settings.group = kSystemGroup;
  }
  return settings;
}

}  // namespace wgtune::service
