#include "client/cli/program/run_program.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace wgtune::cli {
namespace {

constexpr int kPassedSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

std::atomic<pid_t> running_program = 0;
// A bit for each signal that is yet to be passed on.
std::atomic<uint32_t> unsent_signals = 0;
std::atomic<bool> stop_signalled = false;

void SendSignals() {
  const pid_t program = running_program;
  if (program == 0) return;
  const uint32_t signals = unsent_signals.exchange(0);
  for (const int signal : kPassedSignals) {
    if (signals >> signal & 1) kill(program, signal);
  }
}

void PassSignal(int signal, siginfo_t* info, void* /*context*/) {
  const int interrupted_errno = errno;
  if (signal == SIGHUP || signal == SIGQUIT || signal == SIGTERM) stop_signalled = true;
  // A key at the terminal signals the whole process group, so the program has that one already.
  if (info->si_code != SI_KERNEL || signal == SIGHUP) unsent_signals |= 1U << signal;
  SendSignals();
  errno = interrupted_errno;
}

std::vector<char*> PointersTo(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = const_cast<char*>(texts[i].c_str());
  return pointers;
}

std::vector<std::string> EnvironmentWith(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

ProgramEnd RunUsersProgram(const std::vector<std::string>& command,
                           const std::map<std::string, std::string>& variables) {
  std::map<int, struct sigaction> before;
  for (const int signal : kPassedSignals) {
    struct sigaction action = {};
    action.sa_sigaction = PassSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, nullptr, &before[signal]);
    // What was ignored, as under nohup, stays so for the program.
    if (before[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  // Where this is ignored, the kernel discards the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  ProgramEnd end;
  pid_t pid = 0;
  if (const int error =
          posix_spawnp(&pid, command[0].c_str(), nullptr, nullptr, PointersTo(command).data(),
                       PointersTo(EnvironmentWith(variables)).data())) {
    end.status = W_EXITCODE(error == ENOENT ? 127 : 126, 0);
    end.error = fmt::format("cannot run {}: {}", command[0], std::strerror(error));
  } else {
    running_program = pid;
    SendSignals();
    TEMP_FAILURE_RETRY(waitpid(pid, &end.status, 0));
    running_program = 0;
  }
  for (const auto& [signal, action] : before) sigaction(signal, &action, nullptr);
  end.told_to_stop = stop_signalled;
  return end;
}

void EndLike(const ProgramEnd& end) {
  std::fflush(nullptr);
  if (!WIFSIGNALED(end.status)) std::_Exit(WEXITSTATUS(end.status));
  // A core file of this process would replace the program's.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(end.status), SIG_DFL);
  std::raise(WTERMSIG(end.status));
  std::_Exit(128 + WTERMSIG(end.status));
}

}  // namespace wgtune::cli
