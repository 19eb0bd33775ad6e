#include <absl/strings/str_replace.h>

#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

TEST_F(CliTest, BadInputIsNamedAndLosesNothing) {
  Output({"tune", "scale.toml"});
  const auto tune_with = [&](const char* from, const char* to) {
    folder_.Write("bad.toml", absl::StrReplaceAll(kScaleJob, {{from, to}}));
    return Wgtune({"tune", "bad.toml"});
  };
  EXPECT_THAT(Wgtune({"tune", "gone.toml"}), Exits(2, "gone.toml: No such file"));
  EXPECT_THAT(Wgtune({"tune", "."}), Exits(2, "Is a directory"));
  EXPECT_THAT(tune_with("scale.comp", "gone.comp"),
              Exits(2, "bad.toml:1: kernel: gone.comp: No such file"));

  folder_.Write("typo.comp", "#version 450\nvoid main() { nope = 1; }\n");
  EXPECT_THAT(Wgtune({"tune", "typo.comp", "--global", "64"}),
              Exits(2, "typo.comp:2: error: 'nope' : undeclared identifier"));
  folder_.Write("cut.spv", CompileGlsl(kScaleKernel).substr(0, 400));
  EXPECT_THAT(tune_with("scale.comp", "cut.spv"), Exits(2, "SPIR-V"));

  EXPECT_THAT(tune_with("sizes", "sizs"),
              Exits(2, "bad.toml:2: sizs: unknown key; did you mean `sizes`?"));
  EXPECT_THAT(tune_with("args.dst", "args.dts"), Exits(2, "bad.toml:12: args.dts: "));
  EXPECT_THAT(tune_with("n = 32768", "n = 0"), Exits(2, "bad.toml:3: global"));
  EXPECT_THAT(Wgtune({"tune", "scale.comp", "--global", "64x0"}), Exits(2, "global"));
  EXPECT_THAT(Wgtune({"tune", "scale.comp"}), Exits(2, "global"));

  folder_.Write("weights.comp", absl::StrReplaceAll(kScaleKernel, {{"src[]", "src[25]"}}));
  folder_.Write("small.toml", "kernel = 'weights.comp'\nglobal = 25\n\nargs.src.count = 9\n");
  EXPECT_THAT(Wgtune({"tune", "small.toml"}), Exits(2, "small.toml:4: args.src.count: "));
  folder_.Write("missing.toml",
                "kernel = 'scale.comp'\nglobal = 64\nargs.src.fill.file = 'gone.npy'\n");
  EXPECT_THAT(Wgtune({"tune", "missing.toml"}),
              Exits(2, "missing.toml:3: args.src.fill: gone.npy: No such"));
  EXPECT_THAT(Wgtune({"tune", "scale.comp", "--groups", "64 / local_x", "--baseline", "8"}),
              Exits(2, "count: missing"));

  EXPECT_EQ(daemon_.Pins().size(), 1);
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0);
}

TEST_F(CliTest, AMistypedCommandLineIsBadInput) {
  EXPECT_THAT(Wgtune({}), Exits(2, "name a command"));
  EXPECT_THAT(Wgtune({"tnue"}), Exits(2, "did you mean `tune`?"));
  EXPECT_THAT(Wgtune({"tune", "scale.toml", "--forse"}), Exits(2, "--forse"));
  EXPECT_THAT(Wgtune({"tune", "scale.toml", "--push", "gain"}), Exits(2, "NAME=VALUE"));
  EXPECT_THAT(Wgtune({"tune", "scale.toml", "--name", "\xff"}), Exits(2, "not UTF-8"));
  EXPECT_THAT(Wgtune({"unpin", ""}), Exits(2));
  EXPECT_THAT(Output({"pin", "--help"}), testing::HasSubstr("Examples:"));
}

TEST_F(CliTest, AMissingCompilerIsNamed) {
  ProcessOptions options = OptionsFor(daemon_);
  options.environment["PATH"] = folder_.path();
  EXPECT_THAT(RunProgram(WgtuneCommand({"tune", "scale.toml"}), options),
              Exits(2, "needs glslc, which is not on PATH"));
}

TEST_F(CliTest, NoVulkanDeviceFailsTheJobAndNotTheDaemon) {
  const Daemon bare({.environment = NoVulkanDevice(), .expect_validation = false});
  EXPECT_THAT(WgtuneOn(bare, {"tune", "scale.toml"}), Exits(1, "Vulkan"));
  EXPECT_THAT(WgtuneOn(bare, {"devices"}), Exits(1, "Vulkan"));
  EXPECT_THAT(WgtuneOn(bare, {"status"}).out, testing::ContainsRegex("device +none: "));
}

}  // namespace
}  // namespace wgtune::e2e
