#include "tests/bench/replay/replay.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "kernel/status/errors.h"
#include "tests/bench/replay/measured_space.h"

namespace wgtune::replay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

MeasuredSpace Parsed(const std::string& csv) { return ParseMeasuredSpace("s.csv", csv).value(); }

std::string Refusal(const std::string& csv) {
  return MessageOf(ParseMeasuredSpace("s.csv", csv).status());
}

TEST(MeasuredSpaceTest, ReadsNumbersWordsAndFailures) {
  const MeasuredSpace space = Parsed("x,layout,ms\n16,row,2.5\n4,\"col, padded\",\n16.0,é,1e-1\n");
  EXPECT_THAT(space.values, ElementsAre(ElementsAre(4, 16), ElementsAre(0, 1, 2)));
  EXPECT_EQ(space.times.at({1, 0}), 2.5);
  EXPECT_EQ(space.times.at({0, 1}), std::nullopt);
  EXPECT_EQ(space.optimum, 0.1);
}

TEST(MeasuredSpaceTest, ReadsWhatASpreadsheetSaves) {
  const MeasuredSpace saved = Parsed("\xEF\xBB\xBF\"x\",\"ms\"\r\n\"10\", 3\r\n2,\r\n\r\n");
  const MeasuredSpace clean = Parsed("x,ms\n10,3\n2,");
  EXPECT_EQ(saved.values, clean.values);
  EXPECT_EQ(saved.times, clean.times);
}

TEST(MeasuredSpaceTest, NamesTheLineAndTheFault) {
  EXPECT_THAT(Refusal(""), HasSubstr("s.csv: no rows"));
  EXPECT_THAT(Refusal("x;ms\n1;2\n"), HasSubstr("s.csv:1: not a header"));
  EXPECT_THAT(Refusal("1,2\n3,4\n"), HasSubstr("s.csv:1: not a header"));
  EXPECT_THAT(Refusal("x,ms\n\n1,2,3\n"), HasSubstr("s.csv:3: 3 fields, but the header has 2"));
  EXPECT_THAT(Refusal("x,ms\n1,\x1b[2J\n"), HasSubstr("s.csv:2: the time `\\x1b[2J`"));
  EXPECT_THAT(Refusal("x,ms\n1,0\n"), HasSubstr("not a positive number"));
  EXPECT_THAT(Refusal("x,ms\n1,2\n1,3\n"), HasSubstr("s.csv:3: an earlier row"));
  EXPECT_THAT(Refusal("x,ms\n1,\n"), HasSubstr("no row has a time"));
}

TEST(ReplayTest, SpendsTheBudgetOrTheSpaceAndCountsFailures) {
  const MeasuredSpace space = Parsed("x,ms\n1,\n2,\n3,4\n4,\n5,2\n6,\n7,\n");
  EXPECT_EQ(Replay(space, {.budget = 5, .batch = 3}, 0).evaluations, 5);
  const Outcome all = Replay(space, {.budget = 50, .batch = 2, .pending = 20}, 0);
  EXPECT_EQ(all.evaluations, 7);
  EXPECT_EQ(all.score, 1);
}

TEST(ReplayTest, ScoresOnlyWhatWasEvaluated) {
  const MeasuredSpace space = Parsed("x,ms\n1,1\n2,4\n4,\n");
  std::set<double> scores;
  for (uint64_t seed = 0; seed < 40; ++seed)
    scores.insert(Replay(space, {.budget = 1}, seed).score);
  EXPECT_THAT(scores, ElementsAre(0, 0.25, 1));
}

TEST(ReplayTest, ComputesTheScoreOfRandomSearch) {
  const MeasuredSpace space = Parsed("x,ms\n1,1\n2,2\n3,\n");
  EXPECT_DOUBLE_EQ(RandomSearchScore(space, 1), (1 + 0.5 + 0) / 3);
  EXPECT_DOUBLE_EQ(RandomSearchScore(space, 2), (1 + 1 + 0.5) / 3);
  EXPECT_DOUBLE_EQ(RandomSearchScore(space, 9), 1);
}

}  // namespace
}  // namespace wgtune::replay
