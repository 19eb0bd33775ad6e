#include "server/service/trace_recorder.h"

#include <gmock/gmock.h>

#include "kernel/launch/candidate.h"
#include "tests/unit/tuning/fake_bench.h"

namespace wgtune::tuning {
namespace {

using service::TraceRecorder;

class TraceRecorderTest : public testing::Test {
 protected:
  v1::Job Record(const std::string& spec) {
    const plan::Plan plan = FakePlan(spec);
    FakeBench bench(plan, [](const FakeBench::Run& run) {
      return (run.local == Dims{32, 4, 1} ? 100 : 200) * run.share;
    });
    TraceRecorder recorder(bench, bench, plan.baseline(), /*elapsed_ms=*/500, trace_);
    return Tune(plan, {}, recorder, recorder).value().job;
  }

  v1::Trace trace_;
};

TEST_F(TraceRecorderTest, GoesFromTheReferenceThroughTheLeadersToTheRace) {
  const v1::Job job = Record(R"(global: ["4096", "4096"])");
  ASSERT_GT(trace_.rounds_size(), 2);
  EXPECT_EQ(trace_.rounds(0).kind(), v1::Trace::Round::REFERENCE);
  EXPECT_EQ(trace_.candidates(trace_.rounds(0).leader()), LabelOf(job.baseline()));

  double now_ms = 500;
  std::string leader;
  uint32_t raced = 0;
  for (const v1::Trace::Round& round : trace_.rounds()) {
    EXPECT_GE(round.start_ms(), now_ms);
    now_ms = round.start_ms();
    if (round.has_leader()) leader = trace_.candidates(round.leader());
    if (round.kind() == v1::Trace::Round::RACE) raced += round.samples();
  }
  EXPECT_EQ(leader, "32x4x1");
  EXPECT_EQ(raced, job.gain().samples());
  EXPECT_EQ(trace_.omitted(), 0);
}

TEST_F(TraceRecorderTest, KeepsTheStartAndTheRaceOfAHugeJob) {
  std::string values;
  for (int i = 0; i < 80; ++i) values += fmt::format("values: '{}' ", i);
  const v1::Job job = Record(fmt::format(
      R"(global: ["4096", "4096"] exhaustive: true space {{ constants {{ key: "a" value {{ {} }} }} }})",
      values));
  ASSERT_GT(job.candidates_size(), TraceRecorder::kMaxCompiles);
  EXPECT_EQ(trace_.compiles_size(), TraceRecorder::kMaxCompiles);
  int runs = 0;
  for (const v1::Trace::Round& round : trace_.rounds()) {
    if (round.kind() != v1::Trace::Round::RACE) runs += round.candidates_size();
  }
  EXPECT_LE(runs, TraceRecorder::kMaxRuns + 1);
  EXPECT_GT(trace_.omitted(), job.candidates_size() - TraceRecorder::kMaxCompiles);
  EXPECT_EQ(trace_.rounds().rbegin()->kind(), v1::Trace::Round::RACE);
}

}  // namespace
}  // namespace wgtune::tuning
