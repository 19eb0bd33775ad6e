#include <csignal>

#include "tests/e2e/layer/layer_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(LayerTest, PassesOnInputOutputAndExitStatus) {
  for (const std::string command : {"record", "exec"}) {
    SCOPED_TRACE(command);
    ProcessOptions options = Options();
    options.input = "in\n";
    const Finished run = RunProgram(
        WgtuneCommand({command, "--", "sh", "-c", "cat; echo \"$@\"; echo err >&2; exit 7", "sh",
                       "--json", "é a", "[b,c]", "", "--", "tune"}),
        options);
    EXPECT_THAT(run, Exits(7, "err\nwgtune: the program opened no Vulkan device"));
    EXPECT_EQ(run.out, "in\n--json é a [b,c]  -- tune\n");
    EXPECT_THAT(Under({command}, {"sh", "-c", "kill -USR1 $$"}), Exits(128 + SIGUSR1));
    EXPECT_THAT(Under({command}, {"./absent"}), Exits(127, "cannot run ./absent"));
    EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
  }
}

TEST_F(LayerTest, PassesOnSignalsAndCleansUpEvenWhenKilled) {
  const std::string waits =
      "trap 'exit 9' TERM; stat -c %a \"$WGTUNE_LAYER_FOLDER\"; "
      "while [ -d \"$WGTUNE_LAYER_FOLDER\" ]; do sleep 0.05; done";
  for (const auto& [signal, status] : {std::pair(SIGTERM, 9), std::pair(SIGKILL, 128 + SIGKILL)}) {
    Process process(WgtuneCommand({"record", "--", "sh", "-c", waits}), Options());
    ASSERT_TRUE(Eventually([&] { return !process.out().empty(); }));
    EXPECT_EQ(process.out(), "700\n");
    process.Signal(signal);
    EXPECT_EQ(process.Wait().status, status);
    EXPECT_TRUE(Eventually([&] { return std::filesystem::is_empty(scratch_.path()); }));
  }
}

TEST_F(LayerTest, RefusesBeforeTheProgramRunsOrRunsItUntouched) {
  const Words program = {"echo", "ran"};
  const auto refused = [](int status, const std::string& why) {
    return testing::AllOf(Exits(status, why), testing::Field(&Finished::out, ""));
  };
  EXPECT_THAT(Under({"record", "--out", "."}, program), refused(2, "not an empty folder"));
  EXPECT_THAT(Under({"record", "--budget", "soon"}, program), refused(2, "--budget"));
  EXPECT_THAT(Wgtune({"exec", "echo", "ran"}), refused(2, "name the program after `--`"));
  EXPECT_THAT(Under({"record", "--fast"}, program), refused(2, "`--fast` is not an option"));
  daemon_.Stop();
  EXPECT_THAT(Under({"record"}, program), refused(3, ""));
  const Finished run = Under({"exec"}, program);
  EXPECT_THAT(run, Exits(0, "the program runs untouched"));
  EXPECT_EQ(run.out, "ran\n");
}

TEST(LayerLibraryTest, NeedsOnlyTheRuntimeAndStartsNoThread) {
  const std::string dynamic = RunProgram({"readelf", "-W", "--dynamic", WGTUNE_LAYER}).out;
  ASSERT_THAT(dynamic, HasSubstr("(NEEDED)"));
  for (const std::string& line : LinesOf(dynamic, " 0x0000000000000001 ")) {
    EXPECT_THAT(line, testing::ContainsRegex(R"(\[(libstdc\+\+|libgcc_s|libm|libc|ld-.*)\.so)"));
  }
  const std::string symbols = RunProgram({"nm", "-DC", WGTUNE_LAYER}).out;
  EXPECT_THAT(symbols, Not(testing::ContainsRegex("pthread_create|start_thread|clone|fork")));
  EXPECT_THAT(LinesOf(RunProgram({"nm", "-D", "--defined-only", WGTUNE_LAYER}).out, "0"),
              testing::ElementsAre(HasSubstr("vkNegotiateLoaderLayerInterfaceVersion")));
}

TEST_F(LayerTest, LoadsFromAnInstalledPrefixOnlyWhenAsked) {
  const std::filesystem::path prefix = folder_ / "my prefix";
  for (const char* part : {"layer", "cli"}) {
    ASSERT_THAT(RunProgram({WGTUNE_CMAKE, "--install", std::string(WGTUNE_CLIENT_BUILD "/") + part,
                            "--prefix", prefix}),
                Exits(0));
  }
  ProcessOptions options = Options();
  options.environment["VK_LOADER_DEBUG"] = "layer";
  options.environment["XDG_DATA_DIRS"] = (prefix / "share").string() + ":/usr/share";
  EXPECT_THAT(
      RunProgram({WGTUNE_GUEST, "plain"}, options),
      testing::AllOf(Exits(0, "VK_LAYER_KHRONOS_validation"), Not(Exits(0, "VK_LAYER_wgtune"))));
  const Finished run =
      RunProgram({prefix / "bin/wgtune", "exec", "--", WGTUNE_GUEST, "plain"}, options);
  EXPECT_THAT(run, Exits(0, "changed 0 of 2 dispatches"));
  // The validation layer is nearer to the driver, and so checks the layer's own calls too.
  const size_t calls = run.err.find("vkCreateDevice layer callstack");
  EXPECT_LT(run.err.find(prefix, calls), run.err.find("VK_LAYER_KHRONOS_validation", calls));
}

}  // namespace
}  // namespace wgtune::e2e
