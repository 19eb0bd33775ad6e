#include <csignal>
#include <list>

#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

// A user with no daemon.
class AutoStartTest : public testing::Test {
 protected:
  ~AutoStartTest() override { StopDaemon(SIGTERM); }

  Finished Wgtune(const Words& words) const { return RunProgram(WgtuneCommand(words), options_); }

  v1::DaemonStatus NoteDaemon(const Finished& status) {
    EXPECT_THAT(status, Exits(0));
    return started_ = Json<v1::DaemonStatus>(status.out);
  }

  void StopDaemon(int signal) {
    if (started_.pid() == 0) return;
    kill(static_cast<pid_t>(started_.pid()), signal);
    EXPECT_TRUE(Eventually([&] { return !Client().Connect(started_.socket()).ok(); }));
    started_.Clear();
  }

  TempFolder home_;
  ProcessOptions options_{.environment = With(ValidatedLavapipe(), HomeIn(home_.path())),
                          .folder = home_.path()};
  v1::DaemonStatus started_;
};

TEST_F(AutoStartTest, TheFirstCommandStartsADaemonThatOutlivesIt) {
  options_.environment = With(options_.environment, SteadyLavapipe());
  home_.Write("scale.comp", kScaleKernel);
  home_.Write("scale.toml", kScaleJob);
  EXPECT_THAT(Wgtune({"tune", "scale.toml"}), Exits(0));
  const v1::DaemonStatus first = NoteDaemon(Wgtune({"status", "--json"}));
  EXPECT_GT(first.pipelines_built(), 0) << "it is the daemon that tuned";
  EXPECT_EQ(getsid(static_cast<pid_t>(first.pid())), first.pid()) << "Ctrl-C must not reach it";
  EXPECT_THAT(ReadFile(fmt::format("/proc/{}/cmdline", first.pid())),
              testing::HasSubstr("--idle-exit"));
  EXPECT_NE(ReadFile(std::filesystem::path(first.database()).replace_filename("wgtuned.log")), "");

  StopDaemon(SIGKILL);
  const v1::DaemonStatus second = NoteDaemon(Wgtune({"status", "--json"}));
  EXPECT_NE(second.pid(), first.pid());
  EXPECT_EQ(second.pins(), 1);
}

TEST_F(AutoStartTest, RacingCommandsShareOneDaemon) {
  std::list<Process> commands;
  for (int i = 0; i < 4; ++i) commands.emplace_back(WgtuneCommand({"status", "--json"}), options_);
  std::set<uint32_t> daemons;
  for (Process& command : commands) daemons.insert(NoteDaemon(command.Wait()).pid());
  EXPECT_EQ(daemons.size(), 1);
}

TEST_F(AutoStartTest, ANamedSocketStartsNothing) {
  EXPECT_THAT(Wgtune({"pins", "--socket", "none.sock"}), Exits(3, "no daemon at none.sock"));
  options_.environment["WGTUNE_SOCKET"] = home_ / "none.sock";
  home_.Write("scale.comp", kScaleKernel);
  EXPECT_THAT(Wgtune({"tune", "scale.comp", "--global", "64"}), Exits(3, "no daemon at"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(home_.path())) {
    EXPECT_NE(file.path().filename(), "wgtuned.log");
  }
}

TEST_F(AutoStartTest, ADaemonThatCannotStartIsQuoted) {
  options_.environment["XDG_STATE_HOME"] = home_ / "state";
  home_.Write("state/wgtune/wgtune.db", std::string(4096, 'x'));
  EXPECT_THAT(Wgtune({"pins"}), Exits(3, "not a database"));
}

}  // namespace
}  // namespace wgtune::e2e
