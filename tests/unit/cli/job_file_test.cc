#include "client/cli/job/job_file.h"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <google/protobuf/util/message_differencer.h>

#include "client/cli/job/job_flags.h"
#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/temp_folder.h"

namespace wgtune::cli {
namespace {

using e2e::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr char kEveryKey[] = R"toml(kernel = "src/blur.comp"
name = "flou é"
entry = "blur"
global = ["n", 1080]
offset = 4
sizes = { n = [64, 128], half = "n / 2" }
defines = { N = "n", SCALE = 2.0, FAST = true, T = "float" }
include = ["../include"]
compiler_flags = ["-O"]
guarded = ["x", "z"]
budget = "1.5s"
max_evaluations = 50
exhaustive = true
baseline = { local = [16, 16], subgroup = 32, tile = 4 }
tolerance = { rel = 1e-4, abs = 0 }
options = { robustness = true, full_subgroups = true }

[args.src]
count = 1e6
fill = { min = -0.5, max = "n" }
access = "inout"
type = "f16"

[args.0.1]
bytes = "4 * n"
fill = { file = "in put.npy" }
expect = "out.npy"

[args]
image = { extent = ["n", 4], format = "rgba8", fill = "iota", sampler = { addressing = "repeat" } }
alias = { same_as = "src", descriptors = 2, fill = 7 }
gain = { value = [0.1, -0.0] }
Params.values = { light.on = true, matrix = [[1, 2], [3, 4]] }

[push]
"@8" = 0.30000000000000004

[constants]
"id:3" = 9223372036854775807

[space]
local = [[8, 8], 64]
local_x = [1, "n"]
subgroup = [32, 64]
tile = [1, 2]
where = "local_x >= 2"
)toml";

constexpr char kEveryField[] = R"(
  name: "flou é" entry: "blur" global: ["n", "1080"] offset: "4" guarded: [true, false, true]
  budget_ms: 1500 max_evaluations: 50 exhaustive: true
  baseline { local: ["16", "16"] subgroup: "32" constants { key: "tile" value: "4" } }
  tolerance { rel: 1e-4 abs: 0 }
  options { robustness: true full_subgroups: true }
  args { key: "src"
         value { count: "1000000" fill { random { min: "-0.5" max: "n" } } access: IN_OUT type: F16 } }
  args { key: "0.1" value { bytes: "4 * n" fill { random {} } } }
  args { key: "image" value { extent: ["n", "4"] format: "rgba8" fill { iota: true }
                              sampler { addressing: REPEAT } } }
  args { key: "alias" value { same_as: "src" descriptors: "2" fill { value: "7" } } }
  args { key: "gain" value { value { values: ["0.1", "-0.0"] } } }
  args { key: "Params" value { values { key: "light.on" value { values: "true" } }
                               values { key: "matrix" value { values: ["1", "2", "3", "4"] } } } }
  push { key: "@8" value { values: "0.30000000000000004" } }
  constants { key: "id:3" value: "9223372036854775807" }
  space { local { values: ["8", "8"] } local { values: "64" } local_x: ["1", "n"]
          subgroup: ["32", "64"] constants { key: "tile" value { values: ["1", "2"] } }
          where: "local_x >= 2" }
)";

class JobFileTest : public testing::Test {
 protected:
  absl::StatusOr<JobFile> Read(const std::string& text, const JobFlags& flags = {}) {
    return ReadJob(folder_.Write("job.toml", text), flags);
  }

  std::string Relative(const absl::Status& error) {
    EXPECT_EQ(error.code(), absl::StatusCode::kInvalidArgument);
    return absl::StrReplaceAll(error.message(), {{(folder_ / "").string(), ""}});
  }

  // The error for a line that is the second of its file.
  std::string ErrorFor(const std::string& line) {
    return Relative(Read("kernel = 'k.comp'\n" + line).status());
  }

  static std::string Differences(const v1::JobSpec& spec, const std::string& expected) {
    std::string report;
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(Parse<v1::JobSpec>(expected), spec);
    return report;
  }

  e2e::TempFolder folder_;
};

TEST_F(JobFileTest, ReadsEveryKey) {
  const JobFile job = Must(Read(kEveryKey));
  EXPECT_EQ(Differences(job.spec, kEveryField), "");
  EXPECT_EQ(job.source.path, folder_ / "src/blur.comp");
  EXPECT_THAT(job.source.defines, ElementsAre(Pair("FAST", "1"), Pair("N", "n"),
                                              Pair("SCALE", "2.0"), Pair("T", "float")));
  EXPECT_THAT(job.source.include, ElementsAre(folder_ / "../include"));
  EXPECT_THAT(job.source.flags, ElementsAre("-O"));
  EXPECT_THAT(job.sizes.at("n"), ElementsAre("64", "128"));
  EXPECT_THAT(job.fill_files, ElementsAre(Pair("0.1", folder_ / "in put.npy")));
  EXPECT_THAT(job.expect_files, ElementsAre(Pair("0.1", folder_ / "out.npy")));
}

TEST_F(JobFileTest, ReadsAFileSavedOnWindows) {
  const JobFile job = Must(Read("\xEF\xBB\xBF" + absl::StrReplaceAll(kEveryKey, {{"\n", "\r\n"}})));
  EXPECT_EQ(Differences(job.spec, kEveryField), "");
  EXPECT_EQ(job.lines.at("args.src.count"), 19);
}

TEST_F(JobFileTest, IsNamedAfterItsFile) {
  EXPECT_EQ(Must(Read("kernel = 'k.comp'")).spec.name(), "job");
  EXPECT_EQ(Must(ReadJobFile(folder_.Write("caf\xE9.comp", ""))).spec.name(), "caf\\xe9");
}

TEST_F(JobFileTest, NamesTheLineAndTheNearestKey) {
  EXPECT_EQ(ErrorFor("globl = 4"), "job.toml:2: globl: unknown key; did you mean `global`?");
  EXPECT_EQ(ErrorFor("[args.0.1]\n\ncuont = 4"),
            "job.toml:4: args.0.1.cuont: unknown key; did you mean `count`?");
  EXPECT_THAT(ErrorFor("tolerance = { rell = 1 }"), HasSubstr("did you mean `rel`?"));
  EXPECT_THAT(ErrorFor("module_sha256 = 'ab'"), HasSubstr("unknown key"));
}

TEST_F(JobFileTest, RefusesValuesOfTheWrongForm) {
  for (const auto& [line, error] : std::map<std::string, std::string>{
           {"global = [4", "job.toml:2: Error while parsing array"},
           {"global = []", "job.toml:2: global: the list is empty"},
           {"global = 2027-01-01", "found a date or time"},
           {"budget = 30", "job.toml:2: budget: expected a time"},
           {"guarded = ['w']", "found \"w\""},
           {"max_evaluations = -1", "expected a count"},
           {"options = { robustness = 'yes' }", "expected true or false, found \"yes\""},
           {"args = { src = 4 }", "args.src: expected a table"},
           {"args.a.access = 'both'", "expected one of in, out, in_out"},
           {"args.a.fill = 'in.npy'", "write { file = \"in.npy\" }"},
           {"args.a.fill = { file = 'a', min = 0 }", "either"},
           {"args.0.1.count = 1\nargs.'0.1'.count = 2", "given twice"},
       }) {
    EXPECT_THAT(ErrorFor(line), HasSubstr(error));
  }
  EXPECT_THAT(Relative(Read("global = 4").status()), HasSubstr("job.toml: kernel: missing"));
}

TEST_F(JobFileTest, LocatesTheDaemonsErrors) {
  const JobFile job = Must(Read(kEveryKey, {.global = "0"}));
  const auto located = [&](const char* message) {
    return Relative(Locate(job, absl::InvalidArgumentError(message)));
  };
  EXPECT_EQ(located("args.src.count: small"), "job.toml:19: args.src.count: small");
  EXPECT_EQ(located("args.\"0.1\".count: none"), "job.toml:24: args.\"0.1\".count: none");
  EXPECT_EQ(located("constants.id:3: large"), "job.toml:39: constants.id:3: large");
  EXPECT_EQ(located("space.local[1]: odd"), "job.toml:42: space.local[1]: odd");
  EXPECT_EQ(located("name of a thing: bad"), "job.toml: name of a thing: bad");
  EXPECT_EQ(located("global: is 0"), "job.toml: global: is 0") << "a flag gave it";
}

TEST_F(JobFileTest, FlagsReplaceKeys) {
  const JobFile job = Must(
      Read("kernel = 'k.comp'\ngroups = 4\npush = { a = 1, b = 2 }", {.name = "other",
                                                                      .global = "n, min(n, 4)",
                                                                      .guarded = "y",
                                                                      .baseline = "16x8",
                                                                      .budget = "2m",
                                                                      .sizes = {"n=1,2"},
                                                                      .defines = {"FAST"},
                                                                      .push = {"b=0.5,3"},
                                                                      .constants = {"id:1=7"}}));
  EXPECT_EQ(Differences(job.spec, R"spec(
    name: "other" global: ["n", "min(n, 4)"] guarded: [false, true, false] budget_ms: 120000
    baseline { local: ["16", "8"] } constants { key: "id:1" value: "7" }
    push { key: "a" value { values: "1" } } push { key: "b" value { values: ["0.5", "3"] } })spec"),
            "");
  EXPECT_THAT(job.sizes, ElementsAre(Pair("n", ElementsAre("1", "2"))));
  EXPECT_THAT(job.source.defines, ElementsAre(Pair("FAST", "1")));
}

TEST_F(JobFileTest, RefusesAMistypedSize) {
  EXPECT_THAT(Relative(Read(kEveryKey, {.sizes = {"halff=4"}}).status()),
              HasSubstr("has no size `halff`; did you mean `half`?"));
}

}  // namespace
}  // namespace wgtune::cli
