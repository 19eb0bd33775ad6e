#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(CliTest, ShowPrintsEachFormatAndTheTraceOutlivesTheDaemon) {
  const auto job = Json<v1::Job>(Output({"tune", "scale.toml", "--json"}));
  daemon_.Restart();
  EXPECT_THAT(Output({"show", "--format", "csv"}),
              ContainsRegex("\n1,scale,.*,64,1,1,0,best,0,.*\n1,scale,.*,1,1,1,0,measured,1,"));
  EXPECT_THAT(Output({"show", "--format", "t4"}), HasSubstr(R"("configuration":{"local_x":64,)"));
  EXPECT_THAT(
      Output({"show", "--format", "trace"}),
      AllOf(HasSubstr(R"("compile","name":"64x1x1")"), HasSubstr(R"("gpu","name":"race")")));
  EXPECT_THAT(Wgtune({"show", "--format", "csv", "--json"}), Exits(2, "exclude each other"));

  v1::JobRequest request;
  request.set_id(job.id());
  const v1::Trace trace = daemon_.Call(&v1::Tuner::Stub::GetTrace, request).value();
  // The worker's clock and the daemon's agree: nothing runs before it has been compiled.
  ASSERT_EQ(trace.compiles_size(), 2);
  for (const v1::Trace::Compile& compile : trace.compiles()) {
    EXPECT_GT(compile.start_ms(), 0);
    EXPECT_LT(compile.start_ms() + compile.duration_ms(), trace.rounds().rbegin()->start_ms());
  }
  request.set_id(job.id() + 1);
  EXPECT_TRUE(absl::IsNotFound(daemon_.Call(&v1::Tuner::Stub::GetTrace, request).status()));
}

TEST_F(CliTest, TheLandscapeHasColourOnlyOnATerminalThatWantsIt) {
  Output({"tune", "scale.toml"});
  const auto on_terminal = [&](const char* no_color) {
    ProcessOptions options = OptionsFor(daemon_);
    options.environment = With(options.environment, {{"TERM", "xterm"}, {"NO_COLOR", no_color}});
    return RunProgram({"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
                       ProgramPath("wgtune"), "show"},
                      options)
        .out;
  };
  const auto is_plain = AllOf(ContainsRegex("64 █.* \\* best"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(on_terminal(""), HasSubstr("64 \x1b[48;5;"));
  EXPECT_THAT(on_terminal("1"), is_plain);
  EXPECT_THAT(Output({"show"}), is_plain);
}

TEST_F(CliTest, AReportWorksInChromium) {
  if (!std::filesystem::exists("/usr/bin/chromium")) GTEST_SKIP() << "Chromium is not installed";
  EXPECT_THAT(Wgtune({"report", "-o", "report.html"}), Exits(2, "no pin yet"));
  const std::string name = "</script><!--<img src=x onerror=alert(1)>&amp;" + std::string(60, 'W');
  Output({"tune", "scale.toml"});
  Output({"tune", "scale.toml", "--size", "n=16384", "--name", name});
  EXPECT_THAT(Wgtune({"report", "-o", "none/report.html"}), Exits(2, "none/report.html"));
  EXPECT_THAT(Wgtune({"report", "-o", "report.html", "--limit", "1"}), Exits(0, "2 pins"));
  Output({"report", "scale", "-o", "unexplained.html", "--no-explain"});

  const auto visitor =
      folder_.Write("visitor.html", ReadFile(SourcePath("tests/e2e/cli/report_visitor.html")));
  const Finished browser = RunProgram(
      {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
       "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
       "--allow-file-access-from-files", "--enable-logging=stderr", "--virtual-time-budget=60000",
       "--user-data-dir=" + (folder_ / "browser").string(), "--dump-dom",
       "file://" + visitor.string()},
      {.environment = HomeIn(folder_.path())});
  EXPECT_THAT(browser.err, Not(HasSubstr("CONSOLE")));
  const std::string seen =
      "list: 2 rows, 1 found\n"
      "name: &lt;/script&gt;&lt;!--&lt;img src=x onerror=alert(1)&gt;&amp;amp;" +
      std::string(60, 'W') +
      "\n"
      "charts: 2 bars, 2 finalists, a leader, 1 event\n"
      "paste: layout(local_size_x = 64, local_size_y = 1, local_size_z = 1) in; "
      "vkCmdDispatch(commands, 256, 1, 1);\n"
      "steps: Record Size Groups Submit Wait Execute Wake Record, back to Wake\n"
      "at Groups: RECORD, C0031502 00000100\n"
      "at Execute: EXECUTE\n"
      "listed only: wgtune report 1 -o FILE.html\n"
      "unexplained: Not measured: the report was written with --no-explain.\n"
      "overflow: 0\n";
  EXPECT_THAT(browser.out, HasSubstr("1280 px\n" + seen + "340 px\n" + seen)) << browser.err;
}

}  // namespace
}  // namespace wgtune::e2e
