#include <gmock/gmock.h>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/job_report.h"
#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"
#include "tests/e2e/harness/client.h"

namespace wgtune::cli {
namespace {

using testing::HasSubstr;

constexpr char kFinishedJob[] = R"(
  id: 7 name: "blur" state: DONE device: "GPU" pin_id: 3 wall_ms: 117
  spec { sizes { key: "n" value: 4096 } }
  best { local: [4, 64, 1] time_us: 74 }
  baseline { local: [8, 8, 1] time_us: 162 }
  gain { ratio: 2.19 low: 2.17 high: 2.21 confidence: 0.95 samples: 15 }
  candidates { local: [1, 1, 1] status: SCREENED time_us: 7400 }
  candidates { local: [32, 1, 1] status: WRONG time_us: 5 reason: "dst[9] is 0, not 1" }
  candidates { local: [8, 8, 1] status: MEASURED time_us: 162 }
  candidates { local: [4, 64, 1] status: BEST time_us: 74 }
  notes: "one element per invocation")";

TEST(JobReportTest, LeadsWithTheWinnerItsGainAndHowSureThatIs) {
  EXPECT_EQ(JobReport(Parse<v1::Job>(kFinishedJob), /*all=*/false),
            R"(blur (n=4096): 4x64x1 is 2.19x as fast as the baseline 8x8x1
  74.0 µs against 162 µs; 2.17x to 2.21x with 95% confidence, from 15 samples each
  pin 3, by job 7 on GPU, in 117 ms

  CANDIDATE     TIME  VS BEST  STATUS
  4x64x1     74.0 µs    1.00x  best
  8x8x1       162 µs    2.19x  measured, baseline
  32x1x1                       wrong               dst[9] is 0, not 1

  4 candidates: 2 checked and timed; 1 dropped on a slice of the range, unchecked; 1 wrong
  `wgtune show 7 --all` lists them all
  note: one element per invocation
)");
}

TEST(JobReportTest, MarksEstimates) {
  EXPECT_THAT(JobReport(Parse<v1::Job>(kFinishedJob), /*all=*/true),
              testing::ContainsRegex("1x1x1 +~7.40 ms +~100.0x +0 +screened"));
}

TEST(JobReportTest, SaysWhenNoiseMayHideAGain) {
  auto job = Parse<v1::Job>(kFinishedJob);
  job.mutable_candidates(1)->set_status(v1::Candidate::TIED);
  EXPECT_THAT(JobReport(job, /*all=*/false), HasSubstr("timings were noisy"));
}

TEST(JobReportTest, ClaimsNoGainWithoutAPin) {
  auto job = Parse<v1::Job>(kFinishedJob);
  job.set_state(v1::Job::INCONCLUSIVE);
  EXPECT_THAT(JobReport(job, /*all=*/false),
              testing::AllOf(HasSubstr("inconclusive; no pin was changed"),
                             testing::Not(HasSubstr("as fast as"))));
}

TEST(PrintableTest, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xc2\x9b"), "a\\x1b[2J\\x0a\\xc2\\x9b");
  EXPECT_EQ(Printable(std::string("\0\xff", 2)), "\\x00\\xff");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
  EXPECT_EQ(Printable("flou é 画像"), "flou é 画像");
  EXPECT_EQ(PrintableLines("a\n\tb\r"), "a\n\tb\\x0d");
}

TEST(TableTest, AlignsByWidthOnScreen) {
  Table table({"NAME", "UNUSED", ">N"});
  table.Add({"画像é", "", "10"});
  table.Add({"a\n", "", "2"});
  EXPECT_EQ(table.Render(), "NAME    N\n画像é  10\na\\x0a   2\n");
}

TEST(WordsTest, TimesKeepThreeDigits) {
  EXPECT_EQ(TimeText(5), "5.00 µs");
  EXPECT_EQ(TimeText(99.96), "100 µs");
  EXPECT_EQ(TimeText(999.7), "1.00 ms");
  EXPECT_EQ(TimeText(0), "-");
}

}  // namespace
}  // namespace wgtune::cli
