#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>

#include <fstream>

#include "kernel/endpoint/unique_fd.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

// Doubles, but first commits FAULT if its workgroup size is 48.
constexpr char kFaulty[] = R"(#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) writeonly buffer Dst { uint dst[]; };
#ifdef CRASH
layout(buffer_reference) readonly buffer Far { uint words[]; };
layout(push_constant) uniform Push { uint n; Far far; };
#else
layout(push_constant) uniform Push { uint n; };
#endif
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= n) return;
  uint value = 2 * src[i];
  if (gl_WorkGroupSize.x == 48) {
#ifdef CRASH
    // Nothing bounds a device address, and these reads span gigabytes.
    value += far.words[i * 2039];
#else
    // lavapipe ends a loop after 65,535 turns, but over the whole range that takes many minutes.
#define STEP value = value * 3 + n / (value | 1);
    for (uint turn = 0; turn < 16 * n; ++turn) { STEP STEP STEP STEP STEP STEP STEP STEP }
#endif
  }
  dst[i] = value;
})";

class FaultsTest : public ServiceTest {
 protected:
  v1::JobSpec Faulty(const std::string& fault, const std::vector<int>& sizes) {
    v1::JobSpec spec = Doubling(1 << 18, sizes);
    spec.set_module_sha256(daemon_.Upload(CompileGlsl(kFaulty, {"-D" + fault})));
    return spec;
  }

  // The job has ended well, with size 48 failed for `reason` and every other size timed.
  static void ExpectOnly48Failed(const v1::Job& job, int candidates, const std::string& reason) {
    EXPECT_EQ(job.error(), "");
    EXPECT_EQ(job.candidates_size(), candidates);
    for (const v1::Candidate& candidate : job.candidates()) {
      if (candidate.local(0) == 48) {
        EXPECT_EQ(candidate.status(), v1::Candidate::FAILED);
        EXPECT_THAT(candidate.reason(), HasSubstr(reason));
      } else {
        EXPECT_GT(candidate.time_us(), 0) << candidate.DebugString();
      }
    }
  }
};

TEST_F(FaultsTest, ACandidateThatCrashesCostsOnlyItselfAndIsNeverRunAgain) {
  v1::JobSpec spec = Faulty("CRASH", {16, 32, 48, 64, 128});
  ExpectOnly48Failed(daemon_.Tune(spec), 5, "worker died");
  // Once in its batch, and once alone.
  EXPECT_EQ(daemon_.Status().worker_restarts(), 2U);

  spec.mutable_space()->add_local_x("256");
  ExpectOnly48Failed(daemon_.Tune(spec), 6, "worker died");
  auto request = Parse<v1::SubmitRequest>("pin { local: [48, 1, 1] }");
  *request.mutable_spec() = spec;
  EXPECT_THAT(Settled(request).error(), HasSubstr("was not pinned: it took the worker down"));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 2U);
}

TEST_F(FaultsTest, ACandidateThatHangsCostsOnlyItself) {
  ExpectOnly48Failed(daemon_.Tune(Faulty("HANG", {16, 48, 64})), 3, "no answer");
}

TEST_F(FaultsTest, ABaselineThatCrashesFailsItsJob) {
  v1::JobSpec spec = Faulty("CRASH", {48, 64});
  spec.mutable_baseline()->set_local(0, "48");
  const v1::Job job = daemon_.Tune(spec);
  EXPECT_THAT(job.error(), HasSubstr("3 times"));
  for (const v1::Candidate& candidate : job.candidates()) {
    EXPECT_NE(candidate.status(), v1::Candidate::FAILED);
  }
}

TEST_F(FaultsTest, ABaselineThatHangsFailsAtItsBudgetButAWaitForTheLockIsNotCounted) {
  v1::JobSpec spec = Faulty("HANG", {48, 64});
  spec.mutable_baseline()->set_local(0, "48");
  spec.set_budget_ms(6000);
  ASSERT_THAT(Settled(Doubling(64)), IsDone());
  UniqueFd lock;
  for (const auto& file : std::filesystem::directory_iterator(daemon_.folder().path())) {
    if (!file.path().filename().string().starts_with("wgtune-")) continue;
    lock = UniqueFd(open(file.path().c_str(), O_RDONLY | O_CLOEXEC));
  }
  ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
  const uint32_t id = Must(daemon_.Submit(spec)).id();
  std::this_thread::sleep_for(std::chrono::milliseconds(6500));
  EXPECT_EQ(JobOf(id).state(), v1::Job::RUNNING);

  flock(lock.get(), LOCK_UN);
  const v1::Job job = daemon_.Await(id);
  EXPECT_EQ(job.error_code(), grpc::DEADLINE_EXCEEDED);
  EXPECT_THAT(job.error(), HasSubstr("`budget`: the device gave no answer in 5.4 s"));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 1U);
}

TEST_F(FaultsTest, ARetriedSubmitMakesNoSecondJob) {
  auto request = Parse<v1::SubmitRequest>(R"(force: true request_id: "first")");
  *request.mutable_spec() = Doubling(64);
  const auto submit = [&] { return daemon_.Call(&Stub::Submit, request); };
  const uint32_t id = Must(submit()).id();
  daemon_.Restart();
  EXPECT_EQ(Must(submit()).id(), id);
  const v1::Job finished = daemon_.Await(id);
  EXPECT_EQ(Must(submit()).DebugString(), finished.DebugString());

  request.mutable_spec()->set_name("another");
  EXPECT_THAT(submit(), FailsWith(StatusCode::kInvalidArgument, "request_id: job 1"));
  request.set_request_id("second");
  EXPECT_EQ(Must(submit()).id(), id + 1);
}

TEST_F(FaultsTest, AFullDiskRefusesJobsAndServesPinsEvenAfterARestart) {
  if (unshare(CLONE_NEWNS) != 0) GTEST_SKIP() << "only root can mount a small disk";
  const std::filesystem::path disk = daemon_.folder() / "disk";
  std::filesystem::create_directory(disk);
  ASSERT_EQ(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
  ASSERT_EQ(mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=4m"), 0);
  daemon_.Stop();
  std::filesystem::remove(daemon_.database());
  std::filesystem::create_symlink(disk / "wgtune.db", daemon_.database());
  daemon_.Start();
  const v1::Pin pin = PinAt(Doubling(64), 16);

  for (int start = 0; start < 2; ++start) {
    std::ofstream(disk / "filler", std::ios::app) << std::string(4 << 20, 'x');
    if (start == 1) daemon_.Start();
    EXPECT_THAT(daemon_.Submit(Doubling(128)),
                FailsWith(StatusCode::kResourceExhausted, "disk is full"));
    EXPECT_EQ(LookUp(LookUpOf(64)).pin_id(), pin.id());
    if (start == 0) {
      EXPECT_EQ(daemon_.Stop(), 0);
    }
  }
  std::filesystem::remove(disk / "filler");
  EXPECT_THAT(Settled(Doubling(128)), IsDone());
  daemon_.Stop();
  umount2(disk.c_str(), MNT_DETACH);
}

}  // namespace
}  // namespace wgtune::e2e
