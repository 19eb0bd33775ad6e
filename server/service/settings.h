#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wgtune::service {

struct TcpSettings {
  // Empty means no TCP.
  std::string address;
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::filesystem::path client_authority;
  // Each is COMMON_NAME=USER.
  std::vector<std::string> clients;
};

// How a daemon is run. docs/daemon.md describes each as a flag.
struct Settings {
  std::string version;
  std::filesystem::path socket;
  std::filesystem::path database;
  std::string log_level = "info";
  // Empty means that only root and the daemon's user are let in.
  std::string group;
  TcpSettings tcp;
  // Empty means no metrics.
  std::string metrics;
  // 0 means never.
  double idle_exit_s = 0;
  double worker_timeout_s = 300;
  double worker_idle_s = 300;
  double time_slice_s = 2;

  uint64_t max_blob_bytes = uint64_t{256} << 20;
  uint64_t max_spare_upload_bytes = uint64_t{2} << 30;
  uint32_t upload_grace_s = 600;
  uint64_t max_old_jobs = 10'000;
  uint64_t max_dispatch_timings = 1'000'000;
};

}  // namespace wgtune::service
