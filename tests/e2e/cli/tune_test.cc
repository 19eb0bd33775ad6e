#include <absl/strings/str_replace.h>

#include <numeric>

#include "kernel/digest/sha256.h"
#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(CliTest, TuneLeadsWithTheWinnerAndIsAnsweredFromTheStoreUnlessForced) {
  const Finished first = Wgtune({"tune", "scale.toml"});
  EXPECT_THAT(first.out, ContainsRegex("^scale \\(n=32768\\): 64x1x1 is [0-9.]+x as fast as the "
                                       "baseline 1x1x1\n.*confidence"));
  EXPECT_EQ(first.err, "") << "there is no progress bar without a terminal";
  EXPECT_THAT(Output({"tune", "scale.toml"}), HasSubstr("--force measures again"));
  EXPECT_FALSE(Json<v1::Job>(Output({"tune", "scale.toml", "--force", "--json"})).from_store());
}

TEST_F(CliTest, TunePrintsJsonWithTheFieldNamesOfTheProto) {
  const std::string json = Output({"--json", "tune", "scale.toml", "--save-module", "tuned.spv"});
  EXPECT_THAT(json, AllOf(HasSubstr(R"("best":{"local":[64,1,1],"subgroup":0,)"),
                          HasSubstr(R"("baseline":{"local":[1,1,1])"),
                          HasSubstr(R"("status":"BEST")"), HasSubstr(R"("time_us":)"),
                          HasSubstr(R"("wall_ms":)"), HasSubstr(R"("from_store":false)")));
  const std::string module = ReadFile(folder_ / "tuned.spv");
  EXPECT_EQ(Json<v1::Job>(json).spec().module_sha256(), Sha256(module));
  EXPECT_EQ(module, CompileGlsl(kScaleKernel)) << "the documented command gives the same module";
}

TEST_F(CliTest, TuneNeedsNoJobFileAndSaysWhatItAssumed) {
  EXPECT_THAT(
      Output({"tune", "--push", "gain=3", "scale.comp", "--global", "1000", "--guarded=y",
              "--baseline", "2", "--name", "quick", "--evaluations", "3", "--budget", "5m"}),
      AllOf(ContainsRegex("^quick: .*baseline 2x1x1"), ContainsRegex("note: .*element")));
}

TEST_F(CliTest, OneFailingJobDoesNotLoseTheOthers) {
  folder_.Write("bad.toml", "kernel = 'scale.comp'\nglobl = 4");
  const Finished finished =
      Wgtune({"tune", "bad.toml", "scale.toml", "--size", "n=0,1024,2048", "--json"});
  EXPECT_THAT(finished, AllOf(Exits(2, "bad.toml:2: globl"), Exits(2, "at n=0: scale.toml:3: ")));
  const auto jobs = JsonLines<v1::Job>(finished.out);
  ASSERT_EQ(jobs.size(), 4);
  EXPECT_EQ(jobs[0].state(), v1::Job::FAILED);
  EXPECT_EQ(jobs[1].state(), v1::Job::FAILED);
  EXPECT_EQ(jobs[2].global(0), 1024);
  EXPECT_EQ(jobs[3].global(0), 2048);
  EXPECT_EQ(daemon_.Pins().size(), 2);
}

TEST_F(CliTest, FilesSavedOnWindowsTuneLikeCleanOnes) {
  const auto windows = [](const std::string& text) {
    return "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"},
                                                       {
                                                           "scale.",
                                                           "é t.",
                                                       }});
  };
  folder_.Write("mes noyaux/é t.comp", windows(kScaleKernel));
  folder_.Write("mes noyaux/été 2.toml", windows(kScaleJob));
  const auto clean = Json<v1::Job>(Output({"tune", "scale.toml", "--json"}));
  const auto saved = Json<v1::Job>(Output({"tune", "mes noyaux/été 2.toml", "--json"}));
  EXPECT_EQ(saved.pin_id(), clean.pin_id());
}

TEST_F(CliTest, InputsAndExpectedOutputsComeFromFiles) {
  // More than one part of an upload.
  std::vector<float> values(1 << 19);
  std::iota(values.begin(), values.end(), 0.0F);
  folder_.Write("in.npy", NpyOf(values));
  for (float& value : values) value *= 2;
  folder_.Write("out.npy", NpyOf(values));
  folder_.Write("files.toml", R"(kernel = "scale.comp"
global = 524288
baseline.local = 64
space.local_x = 64
args.0.0.fill.file = "in.npy"
args.0.1.expect = "out.npy"
)");
  EXPECT_THAT(Wgtune({"tune", "files.toml", "--push", "gain=2"}), Exits(0));
  EXPECT_THAT(Wgtune({"tune", "files.toml", "--push", "gain=3"}).status, testing::AnyOf(1, 2));
  EXPECT_EQ(daemon_.Pins().size(), 1);
}

TEST_F(CliTest, AWrongCandidateIsShownWithItsReason) {
  folder_.Write("scale.comp",
                absl::StrReplaceAll(kScaleKernel, {{"* gain", "* gl_WorkGroupSize.x"}}));
  EXPECT_THAT(Output({"tune", "scale.toml"}),
              AllOf(HasSubstr("the baseline 1x1x1 stays"), ContainsRegex("64x1x1 +wrong +.*dst")));
}

TEST_F(CliTest, CtrlCCancelsTheJobAndSkipsTheRest) {
  WriteEndlessJob();
  Process tune(WgtuneCommand({"tune", "slow.toml", "scale.toml", "--json"}), OptionsFor(daemon_));
  ASSERT_TRUE(Eventually([&] { return daemon_.Status().running_job() != 0; })) << tune.err();
  tune.Signal(SIGINT);
  const Finished finished = tune.Wait();
  EXPECT_THAT(finished, Exits(1, "was cancelled"));
  EXPECT_EQ(Json<v1::Job>(finished.out).state(), v1::Job::CANCELLED);
  EXPECT_THAT(daemon_.Pins(), ElementsAre());
}

TEST_F(CliTest, ADaemonThatDiesIsNoDaemon) {
  WriteEndlessJob();
  Process tune(WgtuneCommand({"tune", "slow.toml"}), OptionsFor(daemon_));
  ASSERT_TRUE(Eventually([&] { return daemon_.Status().running_job() != 0; })) << tune.err();
  daemon_.Kill();
  EXPECT_THAT(tune.Wait(), Exits(3, "lost the daemon"));
}

}  // namespace
}  // namespace wgtune::e2e
