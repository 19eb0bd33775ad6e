#include <fmt/format.h>

#include "tests/e2e/layer/layer_fixture.h"
#include "tests/e2e/layer/ways.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Words Guest(Words ways) {
  ways.insert(ways.begin(), WGTUNE_GUEST);
  return ways;
}

// The run went as it does without the layer.
void ExpectLike(const Finished& run, const Finished& plain) {
  EXPECT_THAT(run, Exits(0));
  EXPECT_TRUE(ValidationWasActive(run.out));
  EXPECT_THAT(ValidationMessages(run.out), IsEmpty());
  EXPECT_THAT(LinesOf(run.out, "sum "), AllOf(Not(IsEmpty()), LinesOf(plain.out, "sum ")));
}

std::string BytesOf(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

// The second kernel is the single group that follows each way.
std::string JobStem(size_t place) {
  return fmt::format("jobs/layer_guest-{}", place + 1 + (place > 0));
}

TEST_F(LayerTest, CapturesAndResizesEveryWayToDispatch) {
  const Words guest = Guest({guest::kFollowedWays.begin(), guest::kFollowedWays.end()});
  const Finished plain = Plainly(guest);
  const Finished recorded = Under({"record", "--out", "jobs", "--evaluations", "1"}, guest);
  ExpectLike(recorded, plain);
  EXPECT_THAT(recorded.err, ContainsRegex("2176x1x1 +1x1x1 +3 "));  // Reused.
  EXPECT_THAT(recorded.err, ContainsRegex("2496x1x1 +1x1x1 +2 "));  // On two devices.

  for (size_t place = 0; place < guest::kFollowedWays.size(); ++place) {
    const std::string_view way = guest::kFollowedWays[place];
    SCOPED_TRACE(way);
    // The image's kernel brings a single group of its own.
    const std::string stem = folder_ / JobStem(place + (way == "aliased"));
    const std::vector<uint32_t> target(guest::GroupsOf(way), guest::kTargetWord);
    std::vector<uint32_t> source(target.size());
    for (size_t i = 0; i < source.size(); ++i) {
      source[i] = guest::SourceWord(i + guest::kSourceOffset / 4);
    }
    const std::string job = ReadFile(stem + ".toml");
    EXPECT_THAT(job, AllOf(HasSubstr(fmt::format("global = [{}, 1, 1]", target.size())),
                           HasSubstr("\"id:5\" = 3"), HasSubstr("\"@0\" = [-7]"),
                           HasSubstr("\"@4\" = [\"0.25\"]")));
    if (way == "aliased") {
      EXPECT_THAT(job, HasSubstr("same_as = \"0.0\""));
      EXPECT_TRUE(ReadFile(stem + ".0.bin") == BytesOf(target));
    } else {
      EXPECT_TRUE(ReadFile(stem + ".0.bin") == BytesOf(source));
      EXPECT_TRUE(ReadFile(stem + ".1.bin") == BytesOf(target));
      EXPECT_THAT(ReadFile(stem + ".2.bin"), testing::StartsWith(BytesOf({guest::kRounds})));
    }
    Output({"pin", stem + ".toml", "64"});
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "jobs")) {
    using std::filesystem::perms;
    EXPECT_EQ(entry.status().permissions(), perms::owner_read | perms::owner_write) << entry;
  }

  const Finished resized = Under({"exec"}, guest);
  ExpectLike(resized, plain);
  EXPECT_THAT(resized.err, testing::EndsWith("wgtune: changed 13 of 26 dispatches\n"));
}

TEST_F(LayerTest, FindsAGainByItselfAndKeepsNoFile) {
  UseTrueTimings();
  const Words guest = Guest({"reused"});
  // Noise may hide even this gain once. Each limit makes a new job.
  Finished recorded;
  for (int limit = 4; limit < 10 && recorded.err.find("faster at") == std::string::npos; ++limit) {
    recorded = Under({"record", "--evaluations", std::to_string(limit)}, guest);
  }
  EXPECT_THAT(recorded.err, ContainsRegex("result\nlayer_guest-1 [^\n]*% +[0-9.]+x faster at "));
  EXPECT_THAT(recorded.err, ContainsRegex("layer_guest-2 [^\n]*kept: "));
  EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
  EXPECT_THAT(Under({"exec"}, guest), Exits(0, "changed 3 of 6 dispatches"));
}

TEST_F(LayerTest, TheDaemonKeepsCapturedDataOnlyIfAskedTo) {
  const Words guest = Guest({"reused"});
  const auto stored_inputs = [&] {
    v1::FindMissingRequest request;
    for (const v1::Pin& pin : daemon_.Pins()) {
      const auto job = Must(daemon_.Call(
          &Stub::GetJob, Parse<v1::JobRequest>("id: " + std::to_string(pin.job_id()))));
      for (const auto& [name, arg] : job.spec().args()) {
        if (arg.fill().has_data()) request.add_sha256(arg.fill().data().sha256());
      }
    }
    EXPECT_GT(request.sha256_size(), 0);
    return request.sha256_size() - Must(daemon_.Call(&Stub::FindMissing, request)).sha256_size();
  };
  Under({"record", "--evaluations", "1"}, guest);
  EXPECT_EQ(stored_inputs(), 0);
  EXPECT_THAT(Wgtune({"export"}), Exits(0, "is left out"));

  Under({"record", "--out", "jobs", "--evaluations", "1"}, guest);
  const int kept = stored_inputs();
  EXPECT_GT(kept, 0);
  Under({"record", "--evaluations", "1"}, guest);
  EXPECT_EQ(stored_inputs(), kept);
}

TEST_F(LayerTest, LeavesAloneWhatItCannotProveAndSaysWhy) {
  const Words guest = Guest({"plain", "indirect", "base", "flagged", "local_id", "overlapping"});
  const Finished plain = Plainly(guest);
  const Finished recorded = Under({"record", "--out", "jobs", "--evaluations", "1"}, guest);
  ExpectLike(recorded, plain);
  for (const char* why :
       {"an indirect dispatch", "vkCmdDispatchBase", "the create flags 1", "reads the local id"}) {
    EXPECT_THAT(recorded.err, ContainsRegex(std::string("left alone: [^\n]*") + why));
  }
  EXPECT_THAT(Under({"record", "--evaluations", "1"}, Guest({"overlapping"})),
              Exits(0, "left alone: bindings 0.1 and 0.0 overlap in part"));

  Output({"pin", JobStem(0) + ".toml", "64"});
  const Words others = Guest({"plain", "indirect", "base", "flagged", "local_id", "salted"});
  const Finished run = Under({"exec", "--json"}, others);
  ExpectLike(run, Plainly(others));
  EXPECT_EQ(run.err, "{\"changed\":1,\"dispatches\":12}\n");
  EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
}

TEST_F(LayerTest, IgnoresThePinOfAKernelThatDependsOnItsSize) {
  // Both sizes give the right result, but nothing proves that of any other input.
  Output({"pin", "scale.toml", "64"});
  Output({"inspect", "scale.toml", "--save-module", "scale.spv"});
  const Finished run = Under({"exec"}, {"sh", "-c", "cat \"$WGTUNE_LAYER_FOLDER/orders\""});
  EXPECT_THAT(run.out, AllOf(Not(IsEmpty()), Not(HasSubstr(ReadFile(folder_ / "scale.spv")))));
}

TEST_F(LayerTest, StopsCapturingAtItsLimit) {
  // The transpose needs 2 MiB, the product far less.
  const Finished recorded = Under({"record", "--max-capture", "1", "--evaluations", "1"},
                                  {ProgramPath("layer_bench"), "512", "32", "1"});
  EXPECT_THAT(recorded, Exits(0, "left alone: its 2097152 bytes would pass the limit"));
  EXPECT_THAT(recorded.err, ContainsRegex("4x4x1 +8x8x1 [^\n]* 100.0%"));
}

TEST_F(LayerTest, ResizesFfmpegsFiltersAndKeepsEveryBit) {
  const Words ffmpeg = {"ffmpeg",
                        "-v",
                        "error",
                        "-nostdin",
                        "-init_hw_device",
                        "vulkan=vk",
                        "-filter_hw_device",
                        "vk",
                        "-f",
                        "lavfi",
                        "-i",
                        "testsrc=s=96x64:r=3:d=1",
                        "-vf",
                        "format=rgba,hwupload,transpose_vulkan,hflip_vulkan,hwdownload,format=rgba",
                        "-f",
                        "framemd5",
                        "-"};
  const auto complaints = [](const Finished& run) {
    std::set<std::string> ids;
    for (const std::string& line : ValidationMessages(run.out)) {
      ids.insert(line.substr(0, line.find_first_of("(:")));
    }
    return ids;
  };
  const Finished plain = Plainly(ffmpeg);
  ASSERT_THAT(LinesOf(plain.out, "0, "), testing::SizeIs(3)) << plain.err;
  const Finished recorded = Under({"record", "--out", "jobs", "--evaluations", "1"}, ffmpeg);
  if (recorded.err.find("its pipeline uses descriptor buffers") != std::string::npos) {
    EXPECT_EQ(LinesOf(recorded.out, "0, "), LinesOf(plain.out, "0, "));
    GTEST_SKIP() << "this ffmpeg uses descriptor buffers, which the layer leaves alone";
  }
  for (const char* job : {"jobs/ffmpeg-1.toml", "jobs/ffmpeg-2.toml"}) {
    Output({"pin", job, "32x16"});
  }
  const Finished resized = Under({"exec"}, ffmpeg);
  EXPECT_THAT(resized, Exits(0, "changed 6 of 6 dispatches"));
  for (const Finished& run : {recorded, resized}) {
    EXPECT_EQ(LinesOf(run.out, "0, "), LinesOf(plain.out, "0, "));
    EXPECT_TRUE(ValidationWasActive(run.out));
    EXPECT_THAT(complaints(run), testing::IsSubsetOf(complaints(plain)));
  }

  Words planar = ffmpeg;
  *(std::ranges::find(planar, "-vf") + 1) =
      "format=yuv420p,hwupload,hflip_vulkan,hwdownload,format=yuv420p";
  EXPECT_THAT(Under({"record"}, planar),
              Exits(0, "binding 0.1[0] is declared as rgba8, but the program binds r8"));
}

}  // namespace
}  // namespace wgtune::e2e
