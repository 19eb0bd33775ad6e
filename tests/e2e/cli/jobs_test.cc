#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(CliTest, ADetachedJobIsWatchedListedAndShown) {
  EXPECT_THAT(Wgtune({"show"}), Exits(2, "no job yet"));
  const std::string id =
      std::to_string(Json<v1::Job>(Output({"tune", "scale.toml", "--detach", "--json"})).id());
  EXPECT_THAT(Output({"watch", id}), HasSubstr("64x1x1 is"));
  EXPECT_THAT(Output({"jobs"}), ContainsRegex(id + " +scale +32768 +done +64x1x1"));
  const std::string shown = Output({"show", "scale"});
  EXPECT_THAT(shown,
              AllOf(ContainsRegex("64x1x1 .* best"), ContainsRegex("\n  1x1x1 .* baseline")));
  EXPECT_EQ(Output({"show", id}), shown);
  EXPECT_EQ(Output({"show"}), shown);
  EXPECT_THAT(Wgtune({"show", "scael"}), Exits(2, "did you mean `scale`?"));
  EXPECT_THAT(Output({"cancel", id}), HasSubstr("had already ended: done"));
}

TEST_F(CliTest, CancelStopsEveryUnfinishedJobOfAName) {
  WriteEndlessJob();
  Output({"tune", "slow.toml", "--detach", "--size", "unused=1,2"});
  EXPECT_EQ(JsonLines<v1::Job>(Output({"cancel", "slow", "--json"})).size(), 2);
  EXPECT_THAT(Wgtune({"watch", "1"}), Exits(1, "was cancelled"));
  EXPECT_THAT(Wgtune({"watch", "2"}), Exits(1, "was cancelled"));
}

TEST_F(CliTest, ALongListSaysThatThereIsMoreAndItsJsonIsWhole) {
  // These wait in the queue, so they cost nothing.
  WriteEndlessJob();
  v1::JobSpec spec = Json<v1::Job>(Output({"tune", "slow.toml", "--detach", "--json"})).spec();
  for (int i = 1; i < 45; ++i) {
    (*spec.mutable_sizes())["unused"] = i;
    Must(daemon_.Submit(spec));
  }
  const auto lines = [](const Finished& run) { return std::ranges::count(run.out, '\n'); };
  const Finished page = Wgtune({"jobs"});
  EXPECT_THAT(page, Exits(0, "there are more jobs: --all"));
  EXPECT_EQ(lines(page), 1 + 40);
  EXPECT_EQ(lines(Wgtune({"jobs", "--all"})), 1 + 45);
  EXPECT_EQ(Json<v1::ListJobsReply>(Output({"jobs", "--json"})).jobs_size(), 45);

  const auto first = Json<v1::ListJobsReply>(Output({"jobs", "--json", "--limit", "44"}));
  const auto rest =
      Json<v1::ListJobsReply>(Output({"jobs", "--json", "--page-token", first.next_page_token()}));
  ASSERT_EQ(rest.jobs_size(), 1);
  EXPECT_EQ(rest.jobs(0).id(), 1);
  EXPECT_EQ(rest.next_page_token(), "");
}

TEST_F(CliTest, DevicesAndStatusDescribeTheDaemon) {
  EXPECT_THAT(Output({"devices"}), ContainsRegex("0: llvmpipe.*the default"));
  EXPECT_EQ(Json<v1::ListDevicesReply>(Output({"devices", "--json"})).devices(0).type(),
            v1::Device::CPU);
  EXPECT_THAT(Output({"status"}), HasSubstr(daemon_.database().string()));

  const Daemon other;
  for (const Words& words : {Words{"--socket", other.socket(), "--json", "status"},
                             Words{"status", "--socket", other.socket(), "--json"}}) {
    EXPECT_EQ(Json<v1::DaemonStatus>(Output(words)).pid(), other.Status().pid());
  }
}

TEST_F(CliTest, ADeviceIsChosenByNumberOrName) {
  Output({"tune", "scale.toml", "--device", "LLVMpipe"});
  Output({"run", "scale.toml", "--device", "0"});
  folder_.Write("pins.jsonl", Output({"export"}));
  for (Words words : {Words{"tune", "scale.toml"}, Words{"run", "scale.toml"},
                      Words{"pin", "scale", "64"}, Words{"import", "pins.jsonl"}}) {
    words.insert(words.end(), {"--device", "1"});
    EXPECT_THAT(Wgtune(words), Exits(2, "0 is llvmpipe")) << words[0];
  }
}

TEST_F(CliTest, RunJudgesTheBaselineThatItWasGiven) {
  folder_.Write("count.comp", R"(#version 450
    layout(local_size_x = 64, local_size_x_id = 0) in;
    layout(binding = 0) writeonly buffer Dst { uint dst[]; };
    void main() { dst[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x; })");
  EXPECT_THAT(Output({"run", "count.comp", "--global", "1000", "--baseline", "8"}),
              AllOf(HasSubstr("no pin"), Not(HasSubstr("illegal"))));
}

TEST_F(CliTest, NamesNeverReachTheTerminalAsControlCharacters) {
  const std::string name =
      "a\xe2\x80\xae"
      "b\xe2\x80\xac";
  for (const Words& words :
       {Words{"tune", "scale.toml", "--name", name}, Words{"jobs"}, Words{"pins"},
        Words{"show", name}, Words{"history", name}, Words{"cancel", name}, Words{"unpin", name}}) {
    EXPECT_THAT(Output(words), AllOf(HasSubstr("a\\xe2\\x80\\xaeb"), Not(HasSubstr(name))))
        << words[0];
  }
  EXPECT_THAT(Wgtune({"show", "\x1b[2J"}), Exits(2, "`\\x1b[2J`"));
}

}  // namespace
}  // namespace wgtune::e2e
