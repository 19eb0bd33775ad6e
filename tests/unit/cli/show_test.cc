// What `wgtune show` and `wgtune report` make of a job: landscapes, formats and lines to paste.

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include "client/cli/job/printable.h"
#include "client/cli/report/job_formats.h"
#include "client/cli/report/paste_lines.h"
#include "client/cli/terminal/landscape_picture.h"
#include "tests/e2e/harness/client.h"

namespace wgtune::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

v1::Job JobOfEveryStatus() {
  return Parse<v1::Job>(R"(
    id: 7 name: "blur" state: DONE device: "GPU" wall_ms: 50
    best { local: [4, 64, 1] time_us: 74 }
    baseline { local: [8, 8, 1] time_us: 162 }
    candidates { local: [4, 64, 1] status: BEST time_us: 74 samples_us: [73.5, 74.5] compile_ms: 8 }
    candidates { local: [8, 64, 1] status: TIED time_us: 75 }
    candidates { local: [4, 8, 1] status: MEASURED time_us: 111 }
    candidates { local: [8, 8, 1] status: MEASURED time_us: 162 }
    candidates { local: [4, 1, 1] status: SCREENED time_us: 7400 }
    candidates { local: [8, 1, 1] status: SKIPPED }
    candidates { local: [32, 1, 1] status: WRONG time_us: 5 samples_us: 5 reason: "is 0, not 1" }
    candidates { local: [32, 8, 1] status: FAILED }
    candidates { local: [32, 64, 1] status: ILLEGAL })");
}

v1::Candidate& AddTimed(v1::Job& job, const std::vector<uint32_t>& local, double time_us) {
  v1::Candidate& candidate = *job.add_candidates();
  candidate.mutable_local()->Assign(local.begin(), local.end());
  candidate.set_status(v1::Candidate::MEASURED);
  candidate.set_time_us(time_us);
  return candidate;
}

TEST(LandscapeTest, MarksEveryStatusWithoutColour) {
  EXPECT_EQ(LandscapePicture(JobOfEveryStatus(), /*colour=*/false),
            R"(  time relative to the best, by local_x (across) and local_y (down)

         4     8    32
   1 ░ 100~    ·     X
   8 ▒1.50 ░2.19B    !
  64 █1.00*█1.01=    -

  █ up to 1.05x   ▓ up to 1.25x   ▒ up to 2x   ░ slower
  * best 4x64x1   B baseline 8x8x1   = tied   ~ estimate   · not run
  X wrong output   - illegal   ! failed
)");
}

TEST(LandscapeTest, ShowsTheWinnersSliceOfMoreDimensions) {
  v1::Job job = JobOfEveryStatus();
  for (v1::Candidate& each : *job.mutable_candidates()) (*each.mutable_constants())["tile"] = 4;
  (*job.mutable_baseline()->mutable_constants())["tile"] = 1;
  *job.add_candidates() = job.baseline();
  (*AddTimed(job, {128, 8, 1}, 80).mutable_constants())["tile"] = 1;
  EXPECT_THAT(LandscapePicture(job, false),
              AllOf(HasSubstr(", at tile=4\n"), HasSubstr("8x8x1 tile=1 is off this slice"),
                    Not(HasSubstr("128"))));
}

TEST(LandscapeTest, DrawsBarsForOneDimensionAndNothingForNone) {
  v1::Job job;
  AddTimed(job, {64, 1, 1}, 10).set_status(v1::Candidate::BEST);
  EXPECT_EQ(LandscapePicture(job, false), "");
  *job.mutable_baseline() = AddTimed(job, {32, 1, 1}, 20);
  AddTimed(job, {1, 1, 1}, 900);
  EXPECT_EQ(LandscapePicture(job, false), R"(  time by local_x; shorter is faster

   1 ░░░░░░░░░░░░░░░░░░░░░░░░░░░░░░░░>   900 µs  90.0x
  32 ▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒                   20.0 µs  2.00x B baseline
  64 ████████                           10.0 µs  1.00x * best
)");
}

TEST(LandscapeTest, FitsAHugeOneIntoEightyColumnsAndKeepsTheBaseline) {
  v1::Job job;
  for (uint32_t x = 1; x <= 100; ++x) {
    for (uint32_t y = 1; y <= 3; ++y) *job.mutable_baseline() = AddTimed(job, {x, y, 1}, x + y);
  }
  const std::string picture = LandscapePicture(job, false);
  EXPECT_THAT(picture, AllOf(HasSubstr("░B\n"), HasSubstr("66 slower values of local_x")));
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(picture, '\n'))) {
    EXPECT_LE(WidthOf(line), 80) << line;
  }
}

TEST(JobFormatsTest, CsvKeepsTextAsTextAndNoTimeOfAWrongAnswer) {
  v1::Job job = JobOfEveryStatus();
  job.set_name("=cmd|\"a\",\n");
  job.set_device(" @GPU");
  const std::string lead = R"(7,"'=cmd|""a"",\x0a",' @GPU,)";
  EXPECT_THAT(JobAsCsv(job),
              AllOf(testing::StartsWith("job,name,device,local_x,local_y,local_z,subgroup,status,"
                                        "baseline,time_us,compile_ms,samples_us,reason\n" +
                                        lead + "4,64,1,0,best,0,74.000,8.000,73.500 74.500,\n"),
                    HasSubstr(lead + "8,8,1,0,measured,1,162.000,,,\n"),
                    HasSubstr(lead + "32,1,1,0,wrong,0,,,,\"is 0, not 1\"\n")));
}

google::protobuf::Struct JsonObject(const std::string& text) {
  google::protobuf::Struct object;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(text, &object).ok()) << text;
  return object;
}

TEST(JobFormatsTest, T4HasWhatItsSchemaRequiresOfEveryCandidateThatWasTried) {
  const auto t4 = JsonObject(JobAsT4(JobOfEveryStatus(), {}));
  EXPECT_EQ(t4.fields().at("schema_version").string_value(), "1.0.0");
  const auto& results = t4.fields().at("results").list_value().values();
  std::vector<std::string> invalidities;
  for (const google::protobuf::Value& result : results) {
    const auto& fields = result.struct_value().fields();
    invalidities.push_back(fields.at("invalidity").string_value());
    EXPECT_TRUE(fields.at("configuration").has_struct_value());
    EXPECT_TRUE(fields.at("times").has_struct_value());
    EXPECT_TRUE(fields.at("correctness").has_number_value());
    EXPECT_EQ(fields.at("correctness").number_value(), invalidities.back() == "correct");
  }
  EXPECT_THAT(invalidities,
              testing::ElementsAre("correct", "correct", "correct", "correct", "timeout",
                                   "correctness", "compile", "constraints"));
  EXPECT_TRUE(
      google::protobuf::util::MessageDifferencer::Equals(results[0].struct_value(), JsonObject(R"({
        "timestamp": "1970-01-01T00:00:00Z",
        "configuration": {"local_x": 4, "local_y": 64, "local_z": 1, "subgroup": 0},
        "times": {"compilation_time": 8, "runtimes": [0.0735, 0.0745]},
        "invalidity": "correct", "correctness": 1, "objectives": ["time"],
        "measurements": [{"name": "time", "value": 0.074, "unit": "ms"}]})")));
}

TEST(JobFormatsTest, TraceEventsAreInMicrosecondsOnAThreadEach) {
  const std::string events = JobAsTraceEvents(JobOfEveryStatus(), Parse<v1::Trace>(R"(
    candidates: ["8x8x1", "4x64x1"]
    compiles { candidate: 1 start_ms: 1 duration_ms: 8 thread: 2 }
    rounds { kind: HEAT start_ms: 9 duration_ms: 0.5 candidates: 1 leader: 1 leader_us: 74 })"));
  JsonObject(events);
  EXPECT_THAT(events,
              AllOf(HasSubstr(R"("tid":5,"args":{"name":"compile 2"})"),
                    HasSubstr(R"("name":"4x64x1","pid":1,"tid":5,"ts":1000.0,"dur":8000.0)"),
                    HasSubstr(R"("name":"heat","pid":1,"tid":2,"ts":9000.0,"dur":500.0)"),
                    HasSubstr(R"("ts":9500.0,"args":{"us":74.0})")));
}

TEST(PasteLinesTest, HardCodeTheSizeTheTunedConstantsAndTheGroups) {
  const auto pin = Parse<v1::Pin>(R"(
    local: [32, 8, 1] tuned_ids: [0, 3, 4]
    launch { regions {
      local: [32, 8, 1] groups: [4, 2, 1] push { offset: 8 data: "\x10\x00" }
      constants { id: 0 bits: 32 } constants { id: 3 bits: 0xfffffffe } constants { id: 4 bits: 5 }
    } })");
  auto kernel = Parse<v1::Kernel>(R"(
    geometry { size_ids: [0, -1, -1] }
    constants { id: 0 type: U32 } constants { id: 3 name: "shift" type: I32 }
    constants { id: 4 name: "a; evil" type: U32 } constants { id: 5 name: "fixed" type: U32 })");
  const PasteLines lines = PasteLinesOf(pin, kernel);
  EXPECT_EQ(lines.shader, R"(layout(local_size_x = 32, local_size_y = 8, local_size_z = 1) in;
const int shift = -2;
// Set the constant with constant_id = 4 to 5.
)");
  EXPECT_THAT(lines.host, HasSubstr("8, 2, \"\\x10\\x00\");\nvkCmdDispatch(commands, 4, 2, 1);\n"));

  kernel.set_opencl(true);
  EXPECT_THAT(PasteLinesOf(pin, kernel).host,
              HasSubstr("global[3] = {128, 16, 1};\nconst size_t local[3] = {32, 8, 1};"));
}

}  // namespace
}  // namespace wgtune::cli
