#include <csignal>

#include "kernel/launch/candidate.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

using JobsTest = ServiceTest;

// How many candidates of `later` start with the samples that they had in `earlier`.
int CountReused(const v1::Job& earlier, const v1::Job& later) {
  int reused = 0;
  for (const v1::Candidate& before : earlier.candidates()) {
    for (const v1::Candidate& after : later.candidates()) {
      reused += LabelOf(before) == LabelOf(after) && !before.samples_us().empty() &&
                after.samples_us_size() >= before.samples_us_size() &&
                std::equal(before.samples_us().begin(), before.samples_us().end(),
                           after.samples_us().begin());
    }
  }
  return reused;
}

TEST_F(JobsTest, ATuneAndItsPinSurviveKill9) {
  const v1::Job job = Settled(Doubling(4096, {8, 16, 64}));
  ASSERT_THAT(job, IsDone());
  EXPECT_EQ(job.candidates_size(), 3);
  EXPECT_THAT(job.baseline().local(), ElementsAre(16, 1, 1));
  EXPECT_THAT(job.global(), ElementsAre(4096, 1, 1));
  EXPECT_GT(job.best().time_us(), 0);
  EXPECT_GT(job.wall_ms(), 0);

  daemon_.Restart();
  EXPECT_EQ(JobOf(job.id()).DebugString(), job.DebugString());
  const v1::LookUpReply found = LookUp(LookUpOf(4096));
  EXPECT_EQ(found.source(), v1::LookUpReply::PIN);
  EXPECT_EQ(found.pin_id(), job.pin_id());
  const v1::Region& region = found.launch().regions(0);
  EXPECT_EQ(region.local(0), job.best().local(0));
  EXPECT_EQ(region.local(0) * region.groups(0), 4096U);
}

TEST_F(JobsTest, RunningAndQueuedJobsResumeAfterKill9) {
  // A submit waits for the disk, which can take longer than the job.
  UniqueFd lock = HoldGpuLock();
  const uint32_t running = Must(daemon_.Submit(LongDoubling(48), /*force=*/true)).id();
  const uint32_t queued = Must(daemon_.Submit(Doubling(128))).id();
  lock = UniqueFd();
  const v1::Job before = AwaitMeasurements(running);
  daemon_.Restart();

  const v1::Job after = daemon_.Await(running);
  EXPECT_EQ(after.error(), "");
  EXPECT_EQ(after.candidates_size(), 48);
  EXPECT_GE(CountReused(before, after), 2);
  EXPECT_EQ(daemon_.Await(queued).candidates_size(), 2);
}

TEST_F(JobsTest, SigtermLeavesAJobResumableEvenIfTheWorkerHangs) {
  const uint32_t id = Must(daemon_.Submit(LongDoubling())).id();
  AwaitMeasurements(id);
  const pid_t worker = daemon_.Status().worker_pid();
  kill(worker, SIGSTOP);
  EXPECT_EQ(daemon_.Stop(), 0);
  EXPECT_FALSE(IsAlive(worker));
  EXPECT_FALSE(std::filesystem::exists(daemon_.socket()));
  daemon_.Start();
  EXPECT_EQ(AwaitMeasurements(id).state(), v1::Job::RUNNING);
}

TEST_F(JobsTest, AKilledWorkerIsReplacedAndItsJobFinishes) {
  // A submit waits for the disk, which can take longer than the job.
  UniqueFd lock = HoldGpuLock();
  const uint32_t id = Must(daemon_.Submit(LongDoubling(48))).id();
  const pid_t worker = daemon_.Status().worker_pid();
  lock = UniqueFd();
  AwaitMeasurements(id);
  kill(worker, SIGKILL);
  const v1::Job job = daemon_.Await(id);
  EXPECT_EQ(job.error(), "");
  EXPECT_EQ(job.candidates_size(), 48);
  EXPECT_NE(daemon_.Status().worker_pid(), static_cast<uint32_t>(worker));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 1U);
}

TEST_F(JobsTest, AJobThatKeepsKillingWorkersFailsAcrossRestarts) {
  const uint32_t id = Must(daemon_.Submit(LongDoubling())).id();
  for (int crash = 1; crash <= 3; ++crash) {
    if (crash > 1) daemon_.Restart();
    AwaitMeasurements(id);
    kill(daemon_.Status().worker_pid(), SIGKILL);
    const std::string counted = fmt::format("job {} has lost worker {} of", id, crash);
    ASSERT_TRUE(Eventually([&] { return daemon_.Log().find(counted) != std::string::npos; }));
  }
  const v1::Job job = daemon_.Await(id);
  EXPECT_EQ(job.state(), v1::Job::FAILED);
  EXPECT_THAT(job.error(), HasSubstr("3 times"));
  EXPECT_THAT(Settled(Doubling(64)), IsDone());
}

TEST_F(JobsTest, CancelStopsQueuedAndRunningJobsAndPinsNothing) {
  daemon_.Stop();
  daemon_.options().flags = {"--time-slice", "1000"};
  daemon_.Start();
  const uint32_t running = Must(daemon_.Submit(LongDoubling())).id();
  const uint32_t queued = Must(daemon_.Submit(Doubling(64))).id();
  AwaitMeasurements(running);
  EXPECT_EQ(daemon_.Status().running_job(), running);
  EXPECT_EQ(daemon_.Status().queued_jobs(), 1U);

  EXPECT_EQ(Must(daemon_.Call(&Stub::Cancel, WithId<v1::JobRequest>(queued))).state(),
            v1::Job::CANCELLED);
  const v1::Job job = Must(daemon_.Call(&Stub::Cancel, WithId<v1::JobRequest>(running)));
  EXPECT_EQ(job.state(), v1::Job::CANCELLED);
  EXPECT_TRUE(job.has_best());
  daemon_.Restart();
  EXPECT_EQ(daemon_.Await(running).state(), v1::Job::CANCELLED);
  EXPECT_THAT(daemon_.Pins(), testing::IsEmpty());
}

TEST_F(JobsTest, CancelDoesNotWaitForAHungWorker) {
  const uint32_t id = Must(daemon_.Submit(LongDoubling())).id();
  AwaitMeasurements(id);
  kill(daemon_.Status().worker_pid(), SIGSTOP);
  EXPECT_EQ(Must(daemon_.Call(&Stub::Cancel, WithId<v1::JobRequest>(id))).state(),
            v1::Job::CANCELLED);
  EXPECT_THAT(Settled(Doubling(64)), IsDone());
}

TEST_F(JobsTest, TheStoreAnswersARepeatedJobWhileItsPinStands) {
  const v1::JobSpec spec = Doubling(256);
  const v1::Job first = Settled(spec);
  const v1::Job again = Must(daemon_.Submit(spec));
  EXPECT_TRUE(again.from_store());
  EXPECT_EQ(again.id(), first.id());
  EXPECT_EQ(again.candidates_size(), first.candidates_size());

  const v1::Job forced = daemon_.Tune(spec, /*force=*/true);
  EXPECT_FALSE(forced.from_store());
  EXPECT_EQ(CountReused(first, forced), 0);

  const v1::Pin moved = PinAt(spec, 8);
  EXPECT_FALSE(Settled(spec).from_store());
  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(moved.id())));
  EXPECT_FALSE(Must(daemon_.Submit(spec)).from_store());
}

TEST_F(JobsTest, AWiderSpaceReusesMeasurementsButAnotherToleranceDoesNot) {
  v1::JobSpec spec = Doubling(4096, {16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60});
  const v1::Job first = daemon_.Tune(spec);
  spec.mutable_space()->add_local_x("64");
  spec.set_name("renamed");
  spec.set_budget_ms(200'000);
  EXPECT_GE(CountReused(first, daemon_.Tune(spec)), 3);
  spec.mutable_tolerance()->set_rel(0.5);
  EXPECT_EQ(CountReused(first, daemon_.Tune(spec)), 0);
}

TEST_F(JobsTest, BadInputIsRefusedAtOnceAndMakesNoJob) {
  const v1::JobSpec good = Doubling(64);
  v1::JobSpec spec = good;
  spec.set_module_sha256(std::string(64, '0'));
  EXPECT_THAT(daemon_.Submit(spec), FailsWith(StatusCode::kNotFound, "upload"));
  spec.set_module_sha256(daemon_.Upload(CompileGlsl(kDoubling).substr(0, 200)));
  EXPECT_THAT(daemon_.Submit(spec), FailsWith(StatusCode::kInvalidArgument, ""));
  EXPECT_THAT(daemon_.Submit(Doubling(0)), FailsWith(StatusCode::kInvalidArgument, "global"));
  EXPECT_THAT(daemon_.Submit({}), FailsWith(StatusCode::kInvalidArgument, "module_sha256"));

  spec = good;
  v1::Data& data = *(*spec.mutable_args())["src"].mutable_fill()->mutable_data();
  data.set_sha256(daemon_.Upload("short"));
  data.set_bytes(256);
  EXPECT_THAT(daemon_.Submit(spec), FailsWith(StatusCode::kInvalidArgument, "args.src.fill"));

  spec = good;
  spec.set_entry(std::string(20'000, 'e'));
  EXPECT_THAT(daemon_.Submit(spec), FailsWith(StatusCode::kInvalidArgument, "eeee"));

  auto request = Parse<v1::SubmitRequest>("pin { local: [65536, 1, 1] }");
  *request.mutable_spec() = good;
  EXPECT_THAT(daemon_.Call(&Stub::Submit, request),
              FailsWith(StatusCode::kInvalidArgument, "pin 65536x1x1"));
  EXPECT_THAT(daemon_.Call(&Stub::GetJob, WithId<v1::JobRequest>(1)),
              FailsWith(StatusCode::kNotFound, "job 1"));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

TEST_F(JobsTest, ListsNewestFirstByPageAndName) {
  const std::string odd_name = "o'brien; -- né";
  for (int index = 0; index < 5; ++index) {
    v1::JobSpec spec = Doubling(64 + index, {16});
    if (index % 2 == 0) spec.set_name(odd_name);
    daemon_.Tune(spec);
  }
  v1::ListRequest request;
  request.set_name(odd_name);
  request.set_page_size(2);
  const auto has_id = [](uint32_t id) { return testing::Property(&v1::Job::id, id); };
  const v1::ListJobsReply first = Must(daemon_.Call(&Stub::ListJobs, request));
  EXPECT_THAT(first.jobs(), ElementsAre(has_id(5), has_id(3)));
  request.set_page_token(first.next_page_token());
  const v1::ListJobsReply second = Must(daemon_.Call(&Stub::ListJobs, request));
  EXPECT_THAT(second.jobs(), ElementsAre(has_id(1)));
  EXPECT_EQ(second.next_page_token(), "");
  request.set_page_token("nonsense");
  EXPECT_THAT(daemon_.Call(&Stub::ListJobs, request),
              FailsWith(StatusCode::kInvalidArgument, "page_token"));
}

}  // namespace
}  // namespace wgtune::e2e
