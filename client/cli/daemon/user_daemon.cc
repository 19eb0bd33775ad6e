#include "client/cli/daemon/user_daemon.h"

#include <absl/strings/ascii.h>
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
// A daemon also exits at once if a rival holds the lock: one that is about to listen, or an idle
// one on its way out. So its exit is believed only after this many launches, this far apart.
constexpr int kLaunches = 6;
constexpr std::chrono::milliseconds kRelaunchDelay(400);

absl::Status CannotStart(const std::string& why) {
  return Error(absl::StatusCode::kUnavailable, "cannot start the daemon: {}", why);
}

}  // namespace

absl::StatusOr<UserDaemon> UserDaemon::Start(const std::filesystem::path& socket) {
  absl::StatusOr<std::filesystem::path> database = endpoint::UserDatabase();
  if (!database.ok()) return CannotStart(MessageOf(database.status()));
  UserDaemon daemon;
  daemon.socket_ = socket;
  daemon.database_ = *std::move(database);
  daemon.log_ = daemon.database_.parent_path() / "wgtuned.log";
  RETURN_IF_ERROR(daemon.Launch());
  return daemon;
}

absl::Status UserDaemon::Launch() {
  // The open below reports a folder that cannot be made.
  std::error_code ignored;
  if (std::filesystem::create_directories(log_.parent_path(), ignored)) {
    std::filesystem::permissions(log_.parent_path(), std::filesystem::perms::owner_all, ignored);
  }
  const bool full = SizeOfFile(log_).value_or(0) > kMaxLogBytes;
  const UniqueFd log(
      open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (full ? O_TRUNC : 0), 0600));
  if (!log.valid()) return CannotStart(MessageOf(absl::ErrnoToStatus(errno, log_.string())));
  log_start_ = lseek(log.get(), 0, SEEK_END);

  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "wgtuned";
  const absl::StatusOr<pid_t> pid =
      Spawn({program, "--socket", socket_, "--db", database_, "--idle-exit", kIdleExitSeconds},
            log.get(), log.get(), /*detached=*/true);
  if (!pid.ok()) return CannotStart(MessageOf(pid.status()));
  pid_ = *pid;
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> UserDaemon::AwaitConnection() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + kStartTimeout;
  Clock::time_point relaunch = Clock::time_point::max();
  // A socket cannot be waited for, and an attempt costs microseconds.
  for (int launches = 1; Clock::now() < deadline;
       std::this_thread::sleep_for(std::chrono::microseconds(500))) {
    if (absl::StatusOr<UniqueFd> connection = endpoint::Dial(socket_); connection.ok()) {
      return connection;
    }
    if (pid_ != 0 && waitpid(pid_, nullptr, WNOHANG) != 0) {
      if (launches == kLaunches) break;
      pid_ = 0;
      relaunch = Clock::now() + kRelaunchDelay;
    }
    if (pid_ == 0 && Clock::now() >= relaunch) {
      RETURN_IF_ERROR(Launch());
      ++launches;
    }
  }
  std::string said = ReadFile(log_, 2 * kMaxLogBytes).value_or("");
  said.erase(0, log_start_);
  absl::StripAsciiWhitespace(&said);
  return CannotStart(fmt::format("{} says:\n{}", log_.string(), said.empty() ? "nothing" : said));
}

}  // namespace wgtune::cli
