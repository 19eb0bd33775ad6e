#include "client/cli/job/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "kernel/endpoint/unique_fd.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

std::string ContentOf(int memory_file) {
  std::string content(lseek(memory_file, 0, SEEK_END), '\0');
  content.resize(std::max<ssize_t>(pread(memory_file, content.data(), content.size(), 0), 0));
  return content;
}

}  // namespace

absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& command, int out, int err,
                            bool detached) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (detached) {
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_addchdir_np(&files, "/");
  }
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = const_cast<char*>(command[i].c_str());
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return pid;
  return Error(error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kInternal,
               "cannot run {}: {}", command[0], std::strerror(error));
}

absl::StatusOr<ProgramResult> RunToEnd(const std::vector<std::string>& command) {
  // Unlike pipes, these never fill up, so there is nothing to drain meanwhile.
  const UniqueFd out(memfd_create("out", MFD_CLOEXEC));
  const UniqueFd err(memfd_create("err", MFD_CLOEXEC));
  if (!out.valid() || !err.valid()) return absl::ErrnoToStatus(errno, "memfd_create");
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(command, out.get(), err.get(), /*detached=*/false));
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
    return absl::ErrnoToStatus(errno, "waitpid");
  ProgramResult result{
      .succeeded = status == 0, .out = ContentOf(out.get()), .err = ContentOf(err.get())};
  if (WIFSIGNALED(status)) {
    result.err += fmt::format("{}: {}\n", command[0], strsignal(WTERMSIG(status)));
  }
  return result;
}

}  // namespace wgtune::cli
