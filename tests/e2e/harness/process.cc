#include "tests/e2e/harness/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace wgtune::e2e {
namespace {

std::vector<std::string> EnvironmentBlock(const Environment& changes) {
  std::vector<std::string> block;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) block.push_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) block.push_back(name + "=" + *value);
  }
  return block;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Environment With(Environment base, const Environment& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

Environment HomeIn(const std::filesystem::path& folder) {
  return {{"HOME", folder},
          {"XDG_RUNTIME_DIR", folder},
          {"XDG_STATE_HOME", folder / "state"},
          {"XDG_CONFIG_HOME", folder / "config"},
          {"XDG_CACHE_HOME", folder / "cache"},
          {"WGTUNE_SYSTEM_SOCKET", folder / "system.sock"},
          {"WGTUNE_LOCK_DIR", folder},
          {"WGTUNE_SOCKET", std::nullopt}};
}

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options) {
  const std::filesystem::path streams[] = {files_.Write("in", options.input),
                                           files_.Write("out", ""), files_.Write("err", "")};
  const std::vector<std::string> environment = EnvironmentBlock(options.environment);
  const std::vector<char*> argv = NullTerminated(command);
  const std::vector<char*> envp = NullTerminated(environment);
  // gRPC's threads make all but system calls unsafe in the child, and fork() runs its handlers.
  pid_ = _Fork();
  if (pid_ < 0) throw std::runtime_error("cannot start " + command[0]);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int fd = 0; fd < 3; ++fd) {
    dup2(open(streams[fd].c_str(), O_CLOEXEC | (fd == 0 ? O_RDONLY : O_WRONLY | O_APPEND)), fd);
  }
  if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
    execvpe(argv[0], argv.data(), envp.data());
  }
  _exit(127);
}

Process::~Process() {
  Signal(SIGKILL);
  Reap(0);
}

void Process::Reap(int flags) {
  int status = 0;
  if (status_ || waitpid(pid_, &status, flags) != pid_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::Running() {
  Reap(WNOHANG);
  return !status_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

Finished Process::Wait() {
  Reap(0);
  return {status_.value(), out(), err()};
}

Finished RunProgram(const std::vector<std::string>& command, const ProcessOptions& options) {
  return Process(command, options).Wait();
}

std::filesystem::path ProgramPath(const std::string& name) {
  return std::filesystem::path(WGTUNE_PROGRAMS) / name;
}

std::filesystem::path SourcePath(const std::string& relative) {
  return std::filesystem::path(WGTUNE_SOURCES) / relative;
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace wgtune::e2e
