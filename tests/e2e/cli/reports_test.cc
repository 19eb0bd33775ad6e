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

}  // namespace
}  // namespace wgtune::e2e
