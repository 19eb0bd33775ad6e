#include "server/tuning/tune.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "kernel/launch/candidate.h"
#include "tests/unit/tuning/fake_bench.h"

namespace wgtune::tuning {
namespace {

using testing::HasSubstr;
using Launched = FakeBench::Run;

constexpr char kSquare[] = R"(global: ["4096", "4096"] )";
constexpr Dims kFastest = {4, 64, 1};

// Fastest at kFastest, and slower with the distance from it and with idle lanes.
double Bowl(const Dims& local) {
  const double distance =
      std::abs(std::log2(local[0] / 4.0)) + std::abs(std::log2(local[1] / 64.0));
  return (1 + 0.06 * distance) * std::max(1.0, 32.0 / static_cast<double>(Volume(local)));
}

double ShortBowl(const Launched& run) { return 80 * Bowl(run.local) * run.share; }

v1::Candidate Shape(const Dims& local) {
  v1::Candidate candidate;
  Assign(local, candidate.mutable_local());
  return candidate;
}

v1::Job Tuned(const plan::Plan& plan, FakeBench& bench, const History& history = {}) {
  return Tune(plan, history, bench, bench).value().job;
}

Dims BestOf(const v1::Job& job) { return ToDims(job.best().local()); }

int CountOf(const v1::Job& job, v1::Candidate::Status status) {
  return std::ranges::count(job.candidates(), status, &v1::Candidate::status);
}

class TuneTest : public testing::Test {
 protected:
  plan::Plan plan_ = FakePlan(kSquare);
};

TEST_F(TuneTest, FindsTheFastestAndItsGain) {
  FakeBench bench(plan_, ShortBowl);
  const Outcome outcome = Tune(plan_, {}, bench, bench).value();
  EXPECT_EQ(outcome.job.state(), v1::Job::DONE);
  EXPECT_EQ(BestOf(outcome.job), kFastest);
  EXPECT_EQ(outcome.blob.data(), "4x64x1");
  EXPECT_EQ(outcome.job.candidates_size(), 66);
  EXPECT_EQ(outcome.job.candidates(0).status(), v1::Candidate::BEST);
  EXPECT_LT(outcome.job.gain().low(), Bowl({8, 8, 1}));
  EXPECT_GT(outcome.job.gain().high(), Bowl({8, 8, 1}));
}

TEST_F(TuneTest, StaysWithinTwoPercentUnderNoiseAndSpikes) {
  int misses = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 spikes(seed);
    FakeBench bench(
        plan_, [&](const Launched& run) { return ShortBowl(run) + (spikes() % 50 == 0 ? 20 : 0); },
        seed);
    bench.noise = 0.03;
    misses += BestOf(Tuned(plan_, bench)) != kFastest;
  }
  EXPECT_LE(misses, 1);
}

TEST_F(TuneTest, OneLuckyOutlierLosesAndKnocksNobodyOut) {
  FakeBench bench(plan_, [](const Launched& run) {
    return run.local == Dims{64, 4, 1} && run.earlier == 0 ? 5 : ShortBowl(run);
  });
  EXPECT_EQ(BestOf(Tuned(plan_, bench)), kFastest);
}

TEST_F(TuneTest, WhereStallsHappenOneDoesNotSinkTheBest) {
  FakeBench bench(plan_, [](const Launched& run) {
    const bool stalls = run.local == kFastest ? run.earlier == 0 : run.earlier == 3;
    return ShortBowl(run) + (stalls ? 3000 : 0);
  });
  EXPECT_EQ(BestOf(Tuned(plan_, bench)), kFastest);
}

TEST_F(TuneTest, AFastWrongCandidateNeitherWinsNorKnocksOut) {
  const auto wide = [](const Dims& local) { return local[0] >= 32; };
  FakeBench bench(plan_, [&](const Launched& run) { return wide(run.local) ? 1 : ShortBowl(run); });
  bench.wrong = wide;
  const v1::Job job = Tuned(plan_, bench);
  EXPECT_EQ(BestOf(job), kFastest);
  EXPECT_EQ(CountOf(job, v1::Candidate::WRONG), 21);
}

TEST_F(TuneTest, TiesKeepThePinOrElseTheBaseline) {
  const auto flat = [](const Launched& /*run*/) { return 80.0; };
  for (uint32_t seed = 0; seed < 10; ++seed) {
    FakeBench pinned(plan_, flat, seed);
    EXPECT_EQ(BestOf(Tuned(plan_, pinned, {.pin = Shape({2, 128, 1})})), (Dims{2, 128, 1}));
    FakeBench unpinned(plan_, flat, seed);
    EXPECT_EQ(BestOf(Tuned(plan_, unpinned)), (Dims{8, 8, 1}));
  }
}

TEST_F(TuneTest, APinSlowerThanTheBaselineIsGivenUp) {
  FakeBench bench(plan_, [](const Launched& run) { return run.local == Dims{8, 8, 1} ? 80 : 100; });
  EXPECT_EQ(BestOf(Tuned(plan_, bench, {.pin = Shape({2, 128, 1})})), (Dims{8, 8, 1}));
}

TEST_F(TuneTest, ARisingClockMisleadsNobody) {
  double slowdown = 4;
  FakeBench bench(plan_, [&](const Launched& run) {
    slowdown = std::max(1.0, slowdown * 0.97);
    return ShortBowl(run) * slowdown;
  });
  EXPECT_EQ(BestOf(Tuned(plan_, bench)), kFastest);
}

TEST_F(TuneTest, ABaselineThatKeepsDriftingIsInconclusive) {
  FakeBench bench(plan_, [](const Launched& run) {
    return ShortBowl(run) * (run.local == Dims{8, 8, 1} ? std::pow(1.06, run.earlier) : 1);
  });
  const Outcome outcome = Tune(plan_, {}, bench, bench).value();
  EXPECT_EQ(outcome.job.state(), v1::Job::INCONCLUSIVE);
  EXPECT_EQ(outcome.blob.data(), "");
}

TEST_F(TuneTest, ADriftThatPassesIsRetried) {
  FakeBench bench(plan_, [](const Launched& run) {
    return ShortBowl(run) * (run.local == Dims{8, 8, 1} && run.earlier > 10 ? 2 : 1);
  });
  const v1::Job job = Tuned(plan_, bench);
  EXPECT_EQ(job.state(), v1::Job::DONE);
  EXPECT_NEAR(job.gain().ratio(), 2 * Bowl({8, 8, 1}), 0.05);
}

TEST_F(TuneTest, TinyGroupsAreSkippedOnlyIfSmallOnesAreSlow) {
  FakeBench usual(plan_, ShortBowl);
  EXPECT_EQ(CountOf(Tuned(plan_, usual), v1::Candidate::SKIPPED), 10);
  FakeBench odd(plan_, [](const Launched& run) { return 50 + 5 * std::log2(Volume(run.local)); });
  EXPECT_EQ(BestOf(Tuned(plan_, odd)), (Dims{1, 1, 1}));
}

TEST_F(TuneTest, ALongEvenKernelIsScreenedOnSlices) {
  const auto time_us = [](const Launched& run) { return 1e5 * Bowl(run.local) * run.share + 5; };
  FakeBench bench(plan_, time_us);
  // Long runs are steady.
  bench.noise = 0.001;
  const v1::Job job = Tuned(plan_, bench);
  EXPECT_EQ(BestOf(job), kFastest);
  EXPECT_GT(CountOf(job, v1::Candidate::SCREENED), 35);
  EXPECT_LT(bench.busy_us, 30 * 1e5);
}

TEST_F(TuneTest, ASliceThatMisleadsIsNotTrusted) {
  // The first part of the range is nearly free, and there the best shape looks worst.
  FakeBench bench(plan_, [](const Launched& run) {
    return run.share < 0.6 ? 1e4 * run.share / std::pow(Bowl(run.local), 8) : 1e5 * Bowl(run.local);
  });
  EXPECT_EQ(BestOf(Tuned(plan_, bench)), kFastest);
}

TEST(Tune, ExhaustiveMeasuresAllAlike) {
  const plan::Plan plan = FakePlan(std::string(kSquare) + "exhaustive: true");
  FakeBench bench(plan, ShortBowl);
  const v1::Job job = Tuned(plan, bench);
  EXPECT_EQ(BestOf(job), kFastest);
  for (const v1::Candidate& candidate : job.candidates())
    EXPECT_GE(candidate.samples_us_size(), 51);
}

TEST_F(TuneTest, StoredResultsAreNotMeasuredAgain) {
  const plan::Plan narrow =
      FakePlan(std::string(kSquare) + R"(space { local_x: ["8", "16", "32"] })");
  FakeBench first(narrow, ShortBowl);
  const v1::Job earlier = Tuned(narrow, first);

  FakeBench second(plan_, ShortBowl);
  const History history = {.pin = earlier.best(),
                           .measured = {earlier.candidates().begin(), earlier.candidates().end()}};
  EXPECT_EQ(BestOf(Tuned(plan_, second, history)), kFastest);
  const auto again = std::ranges::count_if(
      first.compiles, [&](const auto& each) { return second.compiles.contains(each.first); });
  EXPECT_LE(again, 4);
}

TEST_F(TuneTest, ACancelledJobKeepsItsRoundsAndItsBestSoFar) {
  FakeBench bench(plan_, ShortBowl);
  bench.cancel_after_rounds = 2;
  const v1::Job job = Tuned(plan_, bench);
  EXPECT_EQ(job.state(), v1::Job::CANCELLED);
  EXPECT_TRUE(bench.reported.contains(LabelOf(job.best())));
  EXPECT_GT(CountOf(job, v1::Candidate::SKIPPED), 30);
}

TEST_F(TuneTest, ARequestedCandidateMustBeRightAndNotSlower) {
  FakeBench bench(plan_, ShortBowl);
  EXPECT_EQ(BestOf(Tuned(plan_, bench, {.requested = Shape({8, 32, 1})})), (Dims{8, 32, 1}));
  FakeBench slow(plan_, ShortBowl);
  EXPECT_THAT(Tune(plan_, {.requested = Shape({512, 1, 1})}, slow, slow).status().ToString(),
              HasSubstr("as long as the baseline"));
  FakeBench wrong(plan_, ShortBowl);
  wrong.wrong = [](const Dims& local) { return local == kFastest; };
  EXPECT_THAT(Tune(plan_, {.requested = Shape(kFastest)}, wrong, wrong).status().ToString(),
              HasSubstr("made to differ"));
}

TEST_F(TuneTest, ABaselineThatMissesTheExpectedOutputCannotWin) {
  FakeBench bench(plan_, ShortBowl);
  bench.wrong = [](const Dims& local) { return local != Dims{2, 1, 1}; };
  EXPECT_EQ(BestOf(Tuned(plan_, bench)), (Dims{2, 1, 1}));
  FakeBench none(plan_, ShortBowl);
  none.wrong = [](const Dims& /*local*/) { return true; };
  EXPECT_THAT(Tune(plan_, {}, none, none).status().ToString(), HasSubstr("no candidate gives"));
}

TEST(Tune, ALargeSpaceIsSearchedWithinItsEvaluations) {
  std::string spec = std::string(kSquare) + "max_evaluations: 80 space {";
  for (const char* name : {"a", "b"}) {
    spec += fmt::format(
        R"(constants {{ key: "{}" value {{ values: ["1", "2", "4", "8", "16"] }} }})", name);
  }
  const plan::Plan plan = FakePlan(spec + "}");
  FakeBench bench(plan, [](const Launched& run) {
    return ShortBowl(run) * (1 + 0.2 * std::abs(std::log2(run.constants.at(2) / 8.0)) +
                             0.1 * std::abs(std::log2(run.constants.at(3) / 2.0)));
  });
  const v1::Job job = Tuned(plan, bench);
  EXPECT_EQ(job.candidates_size(), 80);
  EXPECT_LT(job.best().time_us(), 80 * 1.1);
}

}  // namespace
}  // namespace wgtune::tuning
