#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/e2e/harness/temp_folder.h"

// The harness reports trouble by throwing, which fails the test with the exception's text.
namespace wgtune::e2e {

// Changes to the test's own environment; nullopt removes a variable.
using Environment = std::map<std::string, std::optional<std::string>>;

// `base` with `changes` on top.
Environment With(Environment base, const Environment& changes);

// Points HOME, the XDG folders, the system socket and the GPU's lock into `folder`, so that a
// program meets no daemon and no store but the test's.
Environment HomeIn(const std::filesystem::path& folder);

struct ProcessOptions {
  Environment environment;
  // The working directory; empty keeps the test's.
  std::filesystem::path folder;
  // Standard input.
  std::string input;
};

struct Finished {
  // The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

// A child process, run without a shell, with its output captured. It is killed if it is still
// running when this object or the thread that made it goes.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool Running();
  void Signal(int signal);
  Finished Wait();
  // What it has written so far.
  std::string out() const { return ReadFile(files_ / "out"); }
  std::string err() const { return ReadFile(files_ / "err"); }

 private:
  void Reap(int flags);

  TempFolder files_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

Finished RunProgram(const std::vector<std::string>& command, const ProcessOptions& options = {});

// A program of this build, such as "wgtune", and a file of the source tree.
std::filesystem::path ProgramPath(const std::string& name);
std::filesystem::path SourcePath(const std::string& relative);

// Whether `condition` comes to hold within two minutes.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

}  // namespace wgtune::e2e
