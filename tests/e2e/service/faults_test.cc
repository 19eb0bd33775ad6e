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
    // Nothing bounds a device address, and these reads span gigabytes even in a slice of the range.
    value += far.words[i * 2654435761u >> 3];
#else
    // lavapipe ends a loop after 65,535 turns, so each is long enough for the range to outlast
    // the daemon's patience.
#define FOUR(steps) steps steps steps steps
    for (uint turn = 0; turn < 16 * n; ++turn) { FOUR(FOUR(value = value * 3 + n / (value | 1);)) }
#endif
  }
  dst[i] = value;
})";

class FaultsTest : public ServiceTest {
 protected:
  v1::JobSpec Faulty(const std::string& fault, const std::vector<int>& sizes) {
    // Under ASan a wild read would be reported as a finding of ours.
    daemon_.options().environment["ASAN_OPTIONS"] =
        std::string(std::getenv("ASAN_OPTIONS")) + ":handle_segv=0:handle_sigbus=0";
    daemon_.Restart();
    v1::JobSpec spec = Doubling(1 << 18, sizes);
    spec.set_module_sha256(daemon_.Upload(CompileGlsl(kFaulty, {"-D" + fault})));
    return spec;
  }

  void UseDriverWith(const std::string& fault) {
    daemon_.options().environment = FaultyLavapipe(fault);
    daemon_.Restart();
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
  v1::JobSpec spec = Faulty("HANG", {16, 48, 64});
  // A slice of the range might end in time, and have it screened instead.
  spec.set_exhaustive(true);
  ExpectOnly48Failed(daemon_.Tune(spec), 3, "no answer");
}

TEST_F(FaultsTest, ACandidateThatLosesTheDeviceCostsOnlyItself) {
  UseDriverWith("device-lost");
  ExpectOnly48Failed(daemon_.Tune(Doubling(4096, {16, 32, 48, 64})), 4, "the device was lost");
  EXPECT_EQ(daemon_.Status().worker_restarts(), 2U);
}

TEST_F(FaultsTest, ACompileThatFailsCostsNoWorker) {
  UseDriverWith("compile-fails");
  ExpectOnly48Failed(daemon_.Tune(Doubling(4096, {16, 32, 48, 64})), 4, "out of memory");
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

TEST_F(FaultsTest, ACompileThatCrashesCostsOnlyItsCandidate) {
  UseDriverWith("compile-crashes");
  ExpectOnly48Failed(daemon_.Tune(Doubling(4096, {16, 32, 48, 64})), 4, "worker died");
}

TEST_F(FaultsTest, ACompileThatHangsCostsOnlyItsCandidate) {
  daemon_.options().flags = {"--worker-timeout", "6"};
  UseDriverWith("compile-hangs");
  ExpectOnly48Failed(daemon_.Tune(Doubling(4096, {16, 32, 48, 64})), 4, " in 6.0 s");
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
  UniqueFd lock = HoldGpuLock();
  const uint32_t id = Must(daemon_.Submit(spec)).id();
  std::this_thread::sleep_for(std::chrono::milliseconds(6500));
  EXPECT_EQ(JobOf(id).state(), v1::Job::RUNNING);

  lock = UniqueFd();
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

}  // namespace
}  // namespace wgtune::e2e
