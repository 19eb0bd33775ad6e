#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/process.h"
#include "tests/e2e/harness/temp_folder.h"
#include "tests/e2e/harness/vulkan_environment.h"

namespace wgtune::e2e {

struct DaemonOptions {
  // On top of ValidatedLavapipe().
  Environment environment;
  std::vector<std::string> flags;
  // False where the validation layer cannot load, as with no device.
  bool expect_validation = true;
};

// A real wgtuned with its own socket and database, and a connection to it. It fails the test if the
// validation layer reports anything, or was never loaded.
class Daemon : public Client {
 public:
  explicit Daemon(DaemonOptions options = {});
  ~Daemon();

  // Starts it on the same files as before, and connects anew.
  void Start();
  // SIGKILL.
  void Kill();
  // SIGTERM; returns the exit status.
  int Stop();
  // Kill, then Start.
  void Restart();

  // Changes take effect at the next start.
  DaemonOptions& options() { return options_; }
  Process& process() { return *process_; }
  // Tests may keep their own files here.
  const TempFolder& folder() const { return folder_; }
  std::filesystem::path socket() const { return folder_ / "wgtune.sock"; }
  std::filesystem::path database() const { return folder_ / "wgtune.db"; }
  // For a client process that is to use this daemon, and lavapipe under validation.
  Environment ClientEnvironment() const;
  // All that it and its workers have printed, over every start.
  std::string Log() const;

 private:
  int End(int signal);

  DaemonOptions options_;
  TempFolder folder_;
  std::unique_ptr<Process> process_;
  std::string earlier_log_;
};

}  // namespace wgtune::e2e
