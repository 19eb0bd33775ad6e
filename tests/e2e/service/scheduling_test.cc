#include <csignal>

#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;

class TimeSliceTest : public ServiceTest {
 protected:
  TimeSliceTest() : ServiceTest({.flags = {"--time-slice", "0"}}) {}
};

TEST_F(TimeSliceTest, AShortJobOvertakesALongOneWhichThenGoesOn) {
  const uint32_t long_job = Must(daemon_.Submit(LongDoubling())).id();
  const uint32_t before = AwaitMeasurements(long_job).progress().done();
  EXPECT_THAT(Settled(Doubling(64)), IsDone());
  EXPECT_TRUE(Eventually([&] {
    const v1::Job job = JobOf(long_job);
    return job.state() == v1::Job::RUNNING && job.progress().done() > before;
  }));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

// lavapipe, listed twice.
class TwoDevicesTest : public ServiceTest {
 protected:
  TwoDevicesTest() {
    const std::string listed = *ValidatedLavapipe().at("VK_ICD_FILENAMES");
    const std::string first = listed.substr(0, listed.find(':'));
    const std::string copy = daemon_.folder().Write("second.json", ReadFile(first));
    daemon_.Stop();
    daemon_.options().environment = {{"VK_ICD_FILENAMES", first + ":" + copy}};
    daemon_.options().flags = {"--worker-idle", "0.5"};
    daemon_.Start();
  }

  v1::SubmitRequest On(const std::string& device, const v1::JobSpec& spec) {
    v1::SubmitRequest request;
    *request.mutable_spec() = spec;
    request.set_device(device);
    return request;
  }
};

TEST_F(TwoDevicesTest, EachHasItsOwnQueueAndWorker) {
  ASSERT_EQ(Must(daemon_.Call(&Stub::ListDevices, {})).devices_size(), 2);
  const pid_t first_worker = daemon_.Status().worker_pid();
  const v1::JobSpec spec = Doubling(64);
  Must(daemon_.Call(&Stub::Submit, On("LLVM", Doubling(32))));
  daemon_.Await(1);

  // The first device's queue stands still, behind a worker that holds no lock.
  kill(first_worker, SIGSTOP);
  const uint32_t stuck = Must(daemon_.Call(&Stub::Submit, On("0", Doubling(128)))).id();
  EXPECT_THAT(Settled(On("1", spec)), IsDone());
  EXPECT_THAT(JobOf(stuck).state(), testing::AnyOf(v1::Job::QUEUED, v1::Job::RUNNING));
  kill(first_worker, SIGCONT);
  EXPECT_EQ(daemon_.Await(stuck).error(), "");

  const pid_t second_worker = NewestWorker(daemon_);
  EXPECT_NE(second_worker, first_worker);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(second_worker); }));
  EXPECT_TRUE(IsAlive(first_worker));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

TEST_F(TwoDevicesTest, AJobMovesToATwinOfItsDeviceAndAnUnknownOneIsRefused) {
  for (const char* device : {"2", "-1", "radeon"}) {
    EXPECT_THAT(daemon_.Call(&Stub::Submit, On(device, Doubling(64))),
                FailsWith(absl::StatusCode::kInvalidArgument, "1 is llvmpipe"));
  }
  const uint32_t id = Must(daemon_.Call(&Stub::Submit, On("1", LongDoubling()))).id();
  daemon_.options().environment = {};
  daemon_.Restart();
  EXPECT_EQ(AwaitMeasurements(id).state(), v1::Job::RUNNING);
}

using ChangingDevicesTest = ServiceTest;

TEST_F(ChangingDevicesTest, AJobWaitsForItsDeviceAndFindsItAtAnotherPlace) {
  const v1::Job job = Must(daemon_.Submit(LongDoubling()));
  Environment& environment = daemon_.options().environment = NullRadv();
  daemon_.Restart();
  EXPECT_THAT([&] { daemon_.Await(job.id()); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr(job.device() + ", is gone")));

  *environment.at("VK_ICD_FILENAMES") += ":" + *ValidatedLavapipe().at("VK_ICD_FILENAMES");
  daemon_.Restart();
  ASSERT_EQ(Must(daemon_.Call(&Stub::ListDevices, {})).devices(1).name(), job.device());
  EXPECT_EQ(AwaitMeasurements(job.id()).state(), v1::Job::RUNNING);
}

}  // namespace
}  // namespace wgtune::e2e
