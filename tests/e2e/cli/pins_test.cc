#include <absl/strings/str_replace.h>

#include "kernel/digest/sha256.h"
#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(CliTest, PinsAreListedMovedAndRemoved) {
  EXPECT_EQ(Output({"pins", "--json"}), "{\"pins\":[],\"next_page_token\":\"\"}\n");
  Output({"tune", "scale.toml"});
  EXPECT_THAT(Output({"pins"}), ContainsRegex("scale +32768 n=32768 +64x1x1 .* active"));
  EXPECT_THAT(Output({"pins", "--json"}), HasSubstr(R"("name":"scale","local":[64,1,1])"));

  Output({"pin", "scale", "128"});
  EXPECT_THAT(daemon_.Pins().at(0).local(), ElementsAre(128, 1, 1));
  EXPECT_THAT(Output({"history", "scale"}),
              ContainsRegex("tuned +64x1x1.*\n.*pinned by user +128x1x1"));
  EXPECT_NE(Wgtune({"pin", "scale", "1000000"}).status, 0);
  EXPECT_THAT(Wgtune({"pin", "scale", "8y8"}), Exits(2, "expected a workgroup size"));
  EXPECT_THAT(daemon_.Pins().at(0).local(), ElementsAre(128, 1, 1));

  Output({"pin", "scale.toml", "32x1", "--size", "n=16384"});
  EXPECT_THAT(Wgtune({"pin", "scale", "64"}), Exits(2, "has 2 pins"));
  EXPECT_THAT(Wgtune({"unpin", "scale"}), Exits(2, "has 2 pins"));
  EXPECT_THAT(Output({"unpin", std::to_string(daemon_.Pins().at(0).id())}), HasSubstr("32x1x1"));
  EXPECT_EQ(daemon_.Pins().size(), 1);
  Output({"unpin", "scale", "--all"});
  EXPECT_EQ(Output({"pins"}), "no pins\n");
}

TEST_F(CliTest, PinsMoveToAnotherDaemon) {
  folder_.Write("in.npy", NpyOf(std::vector<float>(32768, 0.5F)));
  folder_.Write("scale.toml", absl::StrReplaceAll(
                                  kScaleJob, {{"[args.src]", "[args.src]\nfill.file = 'in.npy'"}}));
  Output({"tune", "scale.toml"});
  const std::string exported = Output({"export"});
  EXPECT_EQ(Output({"export", "scale"}).size(), exported.size());
  EXPECT_THAT(Wgtune({"export", "other"}), Exits(2, "no pin has the name"));

  const Daemon other({.environment = SteadyLavapipe()});
  const size_t last_line = exported.rfind('\n', exported.size() - 2) + 1;
  for (const std::string& damaged :
       {exported.substr(0, last_line), exported.substr(0, last_line - 9), std::string(kScaleJob),
        std::string()}) {
    folder_.Write("damaged.jsonl", damaged);
    EXPECT_THAT(WgtuneOn(other, {"import", "damaged.jsonl"}), Exits(2, "damaged.jsonl"));
  }
  EXPECT_THAT(other.Pins(), ElementsAre());

  ProcessOptions piped = OptionsFor(other);
  piped.input = "\xEF\xBB\xBF" + absl::StrReplaceAll(exported, {{"\n", "\r\n"}});
  const Finished imported = RunProgram(WgtuneCommand({"import", "-"}), piped);
  EXPECT_THAT(imported, Exits(0));
  EXPECT_THAT(imported.out, HasSubstr("checked"));
  const v1::Pin pin = other.Pins().at(0);
  EXPECT_EQ(pin.state(), v1::Pin::ACTIVE);
  EXPECT_THAT(pin.local(), ElementsAre(64, 1, 1));
}

constexpr char kHeaderUser[] = R"(#include <stdio.h>
#include "pins.h"
int main(void) {
  for (int i = 0; i < WGTUNE_PIN_COUNT; ++i) {
    const wgtune_pinned *pin = &wgtune_pins[i];
    const wgtune_pinned_region *region = &pin->regions[0];
    printf("%s %s %u %u %u\n", pin->name, pin->sizes, region->local[0], region->groups[0],
           (unsigned)region->constants[0].bits);
    if (pin->rewritten_module) fwrite(pin->rewritten_module, 1, pin->rewritten_module_bytes, stderr);
  }
  return 0;
}
)";

TEST_F(CliTest, TheCHeaderCompilesAndHoldsThePins) {
  EXPECT_THAT(Wgtune({"export", "--format", "c"}), Exits(2, "no active pin"));
  const std::string name = "é\"*/ \\ ?\?/ %s1";
  Output({"tune", "scale.toml", "--name", name});
  folder_.Write("scale.comp",
                absl::StrReplaceAll(kScaleKernel, {{"local_size_x_id = 0", "local_size_x = 1"}}));
  Output({"pin", "scale.toml", "64", "--size", "n=16384"});
  const Finished exported = Wgtune({"export", "--format", "c"});
  EXPECT_THAT(exported, Exits(0, "rewritten_module"));
  folder_.Write("pins.h", exported.out);
  folder_.Write("user.c", kHeaderUser);

  for (Words compile : {Words{WGTUNE_CC, "-std=c99"}, Words{WGTUNE_CXX, "-std=c++11", "-xc++"}}) {
    compile.insert(compile.end(), {"-Wall", "-Wextra", "-pedantic", "-Werror", "user.c", "-ouser"});
    ASSERT_THAT(RunProgram(compile, {.folder = folder_.path()}), Exits(0));
    const Finished user = RunProgram({folder_ / "user"});
    EXPECT_EQ(user.out, name + " n=32768 64 512 64\nscale n=16384 64 256 64\n");
    EXPECT_EQ(Sha256(user.err), daemon_.Pins().at(0).launch().module_sha256());
  }
}

}  // namespace
}  // namespace wgtune::e2e
