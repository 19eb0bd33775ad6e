#include "client/cli/daemon/user_daemon.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <chrono>
#include <thread>

#include "client/cli/job/files.h"
#include "client/cli/job/subprocess.h"
#include "kernel/endpoint/paths.h"
#include "kernel/endpoint/unix_socket.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr char kIdleExitSeconds[] = "300";
constexpr off_t kMaxLogBytes = 1 << 20;
constexpr std::chrono::seconds kStartTimeout(60);
constexpr std::chrono::seconds kExitTimeout(5);
constexpr int kLinesQuoted = 5;

absl::Status CannotStart(const std::string& why) {
  return Error(absl::StatusCode::kUnavailable, "cannot start the daemon: {}", why);
}

// Tries until `done`, with one last try after the child has exited or the time is up. A socket that
// is not there yet cannot be waited for, and a try costs microseconds.
void WhileItRuns(pid_t child, std::chrono::seconds timeout, const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(500))) {
    const bool over =
        waitpid(child, nullptr, WNOHANG) != 0 || std::chrono::steady_clock::now() > deadline;
    if (done() || over) return;
  }
}

}  // namespace

absl::StatusOr<UserDaemon> UserDaemon::Start(const std::filesystem::path& socket) {
  absl::StatusOr<std::filesystem::path> database = endpoint::UserDatabase();
  if (!database.ok()) return CannotStart(MessageOf(database.status()));
  const std::filesystem::path log_path = database->parent_path() / "wgtuned.log";
  std::error_code error;
  if (std::filesystem::create_directories(log_path.parent_path(), error)) {
    std::filesystem::permissions(log_path.parent_path(), std::filesystem::perms::owner_all, error);
  }
  if (error) {
    return CannotStart(fmt::format("cannot create {}: {}; set XDG_STATE_HOME to a folder of yours",
                                   log_path.parent_path().string(), error.message()));
  }
  const bool full = SizeOfFile(log_path).value_or(0) > kMaxLogBytes;
  const UniqueFd log(open(log_path.c_str(),
                          O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (full ? O_TRUNC : 0), 0600));
  if (!log.valid()) return CannotStart(MessageOf(absl::ErrnoToStatus(errno, log_path.string())));
  UserDaemon daemon;
  daemon.socket_ = socket;
  daemon.log_ = log_path;
  daemon.log_start_ = lseek(log.get(), 0, SEEK_END);

  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "wgtuned";
  const absl::StatusOr<pid_t> pid =
      Spawn({program, "--socket", socket, "--db", *database, "--idle-exit", kIdleExitSeconds},
            log.get(), log.get(), /*detached=*/true);
  if (!pid.ok()) return CannotStart(MessageOf(pid.status()));
  daemon.pid_ = *pid;
  return daemon;
}

absl::StatusOr<UniqueFd> UserDaemon::AwaitConnection() const {
  absl::StatusOr<UniqueFd> connection;
  // A daemon that finds a rival exits only once that one listens.
  WhileItRuns(pid_, kStartTimeout, [&] { return (connection = endpoint::Dial(socket_)).ok(); });
  if (!connection.ok()) return CannotStart(LastWords());
  return connection;
}

std::string UserDaemon::LastWords() const {
  WhileItRuns(pid_, kExitTimeout, [] { return false; });
  std::string log = ReadFile(log_, 2 * kMaxLogBytes).value_or("");
  log.erase(0, log_start_);
  const std::vector<std::string> lines = absl::StrSplit(log, '\n', absl::SkipWhitespace());
  const auto last = lines.end() - std::min<ptrdiff_t>(std::ssize(lines), kLinesQuoted);
  return fmt::format("{} says:\n{}", log_.string(),
                     lines.empty() ? "nothing" : absl::StrJoin(last, lines.end(), "\n"));
}

}  // namespace wgtune::cli
