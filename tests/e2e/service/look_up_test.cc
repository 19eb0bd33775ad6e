#include "storage/pins.h"
#include "storage/store.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Source = v1::LookUpReply;

class LookUpTest : public ServiceTest {
 protected:
  static v1::LookUpRequest Changed(v1::LookUpRequest request, const std::string& text) {
    request.MergeFrom(Parse<v1::LookUpRequest>(text));
    return request;
  }

  v1::LookUpReply Ask(uint32_t n, const std::string& text = "") {
    return LookUp(Changed(LookUpOf(n), text));
  }

  uint32_t CountJobs() { return Must(daemon_.Call(&Stub::ListJobs, {})).jobs_size(); }
};

TEST_F(LookUpTest, APinThatNeedsOtherBuffersIsOnlyForCallersThatAdapt) {
  v1::JobSpec spec = Doubling(1 << 15, {256});
  spec.mutable_baseline()->set_local(0, "1");
  spec.mutable_args()->at("src").set_count("n + local_x");
  v1::Job job;
  // Noise may hide even this gain once.
  for (int i = 0; i < 10 && (job.state() != v1::Job::DONE || job.best().local(0) == 1); ++i) {
    job = daemon_.Tune(spec, /*force=*/true);
  }
  const v1::LookUpReply plain = Ask(1 << 15);
  EXPECT_EQ(plain.source(), Source::BASELINE);
  EXPECT_THAT(plain.reason(), HasSubstr("needs other buffer sizes"));
  EXPECT_THAT(plain.launch().regions(0).local(), ElementsAre(1, 1, 1));
  EXPECT_EQ(Ask(1 << 15, "adapts_buffers: true").source(), Source::PIN);
}

TEST_F(LookUpTest, ComparesConstantsWithoutDefaultsAndTunedOnes) {
  const v1::Pin plain = PinAt(Doubling(256), 32);
  v1::JobSpec spec = Doubling(256);
  (*spec.mutable_constants())["bias"] = "5";
  const v1::Pin biased = PinAt(spec, 64);

  EXPECT_EQ(Ask(256).pin_id(), plain.id());
  EXPECT_EQ(Ask(256, R"(problem { entry: "main" constants [
      { id: 99 bits: 1 size: 4 }, { id: 7 bits: 0 size: 4 }, { id: 0 bits: 8 size: 4 }] })")
                .pin_id(),
            plain.id());
  EXPECT_EQ(Ask(256, "problem { constants { id: 7 bits: 5 size: 4 } }").pin_id(), biased.id());

  const v1::LookUpReply other =
      Ask(256, "baseline_local: 8 problem { constants { id: 7 bits: 6 size: 4 } }");
  EXPECT_EQ(other.source(), Source::BASELINE);
  EXPECT_EQ(other.launch().regions(0).ShortDebugString(),
            Parse<v1::Region>(R"(local: [8, 1, 1] groups: [32, 1, 1] constants [
                { id: 0 bits: 8 size: 4 }, { id: 7 bits: 6 size: 4 }])")
                .ShortDebugString());
}

TEST_F(LookUpTest, IgnoresTheCallersValueOfATunedConstant) {
  const v1::Job job = Settled(daemon_.SpecOf(R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(constant_id = 1) const uint steps = 1;
      layout(binding = 0) writeonly buffer Dst { uint dst[]; };
      void main() { for (uint s = 0; s < steps; ++s) dst[gl_GlobalInvocationID.x] = 1; })",
                                             R"(
      groups: "n / local_x" sizes { key: "n" value: 256 } baseline { local: "16" }
      args { key: "dst" value { count: "n" } }
      space { local_x: "16" constants { key: "steps" value { values: ["1", "2"] } } })"));
  ASSERT_THAT(job, IsDone());
  auto request = Parse<v1::LookUpRequest>("problem { constants { id: 1 bits: 9 size: 4 } }");
  request.mutable_problem()->set_module_sha256(job.spec().module_sha256());
  EXPECT_EQ(LookUp(request).source(), Source::BASELINE) << "the group counts depend on n";
  (*request.mutable_problem()->mutable_sizes())["n"] = 256;
  EXPECT_EQ(LookUp(request).pin_id(), job.pin_id());
}

TEST_F(LookUpTest, ARepeatedLookUpSeesEveryChangeOfItsPin) {
  const v1::Pin pin = PinAt(Doubling(256), 32);
  for (int call = 0; call < 2; ++call) EXPECT_EQ(Ask(256).launch().regions(0).local(0), 32U);
  EXPECT_EQ(CacheNamed("look-ups").used(), 1U);
  PinAt(Doubling(256), 64);
  EXPECT_EQ(Ask(256).launch().regions(0).local(0), 64U);
  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(pin.id())));
  EXPECT_EQ(Ask(256).source(), Source::BASELINE);
}

TEST_F(LookUpTest, MatchesTheSizesThatAreNamed) {
  v1::JobSpec spec = Doubling(256);
  (*spec.mutable_sizes())["k"] = 1;
  PinAt(spec, 16);
  (*spec.mutable_sizes())["k"] = 10;
  const v1::Pin second = PinAt(spec, 32);
  EXPECT_EQ(Ask(256).source(), Source::PIN);
  EXPECT_EQ(Ask(256, R"(problem { sizes { key: "k" value: 10 } })").pin_id(), second.id());
  EXPECT_NE(Ask(256, R"(problem { sizes { key: "k" value: 0 } })").source(), Source::PIN);
}

TEST_F(LookUpTest, APlainPinServesARobustClientUntilItHasItsOwn) {
  const std::string robust = "problem { options { robustness: true } }";
  const v1::Pin plain = PinAt(Doubling(256), 32);
  EXPECT_EQ(Ask(256, robust).pin_id(), plain.id());

  v1::JobSpec spec = Doubling(256);
  spec.mutable_options()->set_robustness(true);
  const v1::Pin own = PinAt(spec, 64);
  EXPECT_EQ(Ask(256, robust).pin_id(), own.id());
  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(plain.id())));
  EXPECT_EQ(Ask(256).source(), Source::BASELINE);
}

TEST_F(LookUpTest, TheNearestPinOvershootsOnlyWhereTheCallerIsGuarded) {
  const v1::Pin small = PinAt(Doubling(256), 8);
  const v1::Pin large = PinAt(Doubling(65536), 64);
  EXPECT_EQ(Ask(512).pin_id(), small.id());
  EXPECT_EQ(Ask(32768).pin_id(), large.id());
  EXPECT_EQ(Ask(32768).source(), Source::NEAREST);
  EXPECT_EQ(Ask(32776).pin_id(), small.id()) << "64 does not divide it, and 8 does";
  EXPECT_EQ(Ask(32769).source(), Source::BASELINE);
  EXPECT_THAT(Ask(32769).reason(), HasSubstr("legal"));

  const v1::LookUpReply guarded = Ask(32769, "guarded: true");
  EXPECT_EQ(guarded.pin_id(), large.id());
  EXPECT_THAT(guarded.launch().regions(0).groups(), ElementsAre(513, 1, 1));
}

TEST_F(LookUpTest, ASizeDependentKernelGetsNoNearestPin) {
  const v1::Pin pin = PinAt(daemon_.SpecOf(R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(binding = 0) writeonly buffer Dst { uint dst[]; };
      void main() { dst[gl_GlobalInvocationID.x] = gl_LocalInvocationID.x; })",
                                           R"(global: "256" baseline { local: "16" })"),
                            16);
  v1::LookUpRequest request = LookUpOf(512);
  request.mutable_problem()->set_module_sha256(pin.problem().module_sha256());
  EXPECT_EQ(LookUp(request).source(), Source::BASELINE);
  EXPECT_THAT(LookUp(request).reason(), HasSubstr("depend on the size"));
}

TEST_F(LookUpTest, AnswersWhatItDoesNotKnowWithAReasonAndRefusesNonsense) {
  PinAt(Doubling(256), 32);
  EXPECT_THAT(Ask(256, "device { vendor_id: 1 }").reason(), HasSubstr("not have this device"));
  v1::LookUpRequest request = LookUpOf(256);
  request.mutable_problem()->set_module_sha256(std::string(64, 'f'));
  EXPECT_THAT(LookUp(request).reason(), HasSubstr("never seen"));
  EXPECT_FALSE(LookUp(request).has_launch());
  for (const char* nonsense : {"problem { global: 0 }", "problem { global: [1, 1, 1] }",
                               "problem { offset: [1, 1, 1, 1] }", "baseline_local: 0",
                               "problem { constants [{ id: 7 }, { id: 7 }] }"}) {
    EXPECT_THAT(daemon_.Call(&Stub::LookUp, Changed(LookUpOf(256), nonsense)),
                FailsWith(absl::StatusCode::kInvalidArgument, ""))
        << nonsense;
  }
}

TEST_F(LookUpTest, APinOfAnotherDriverIsStaleUntilItIsRetuned) {
  v1::Pin pin = PinAt(Doubling(256), 32);
  v1::LookUpRequest request = LookUpOf(256);
  *request.mutable_device() = pin.device();
  request.mutable_device()->set_driver_version(pin.device().driver_version() + 1);
  EXPECT_EQ(LookUp(request).source(), Source::BASELINE);
  EXPECT_THAT(LookUp(request).reason(), HasSubstr("stale"));

  daemon_.Stop();
  *pin.mutable_device() = request.device();
  Must(Must(storage::Store::Open(daemon_.database()))
           ->Write(storage::PutPin, pin, v1::PinEvent::TUNED));
  daemon_.Start();
  ASSERT_TRUE(Eventually([&] { return Ask(256).source() == Source::PIN; }));
  EXPECT_EQ(Ask(256).pin_id(), pin.id());
  EXPECT_THAT(EventsOf(pin.id()),
              ElementsAre(v1::PinEvent::PINNED_BY_USER, v1::PinEvent::TUNED,
                          v1::PinEvent::WENT_STALE, v1::PinEvent::PINNED_BY_USER));
}

TEST_F(LookUpTest, TunesAMissOnceFromTheNearestJob) {
  v1::JobSpec spec = Doubling(16, {16});
  spec.set_global(0, "n * n");
  for (const char* name : {"src", "dst"}) (*spec.mutable_args())[name].set_count("n * n");
  (*spec.mutable_push())["n"].set_values(0, "n * n");
  PinAt(spec, 16);

  ASSERT_TRUE(Eventually([&] { return Ask(1024, "tune_on_miss: true").source() == Source::PIN; }));
  EXPECT_EQ(CountJobs(), 2U);
  EXPECT_EQ(daemon_.Pins().at(0).problem().sizes().at("n"), 32);

  Ask(1000, "tune_on_miss: true");
  ASSERT_TRUE(Eventually([&] { return daemon_.Log().find("no values") != std::string::npos; }));
  EXPECT_EQ(CountJobs(), 2U);
}

TEST_F(LookUpTest, TunesNoMissWhoseBuffersWouldNotGrow) {
  v1::JobSpec spec = Doubling(256);
  (*spec.mutable_args())["dst"].set_count("256");
  PinAt(spec, 16);
  Ask(4096, "tune_on_miss: true");
  ASSERT_TRUE(Eventually([&] { return daemon_.Log().find("args.dst") != std::string::npos; }));
  EXPECT_EQ(CountJobs(), 1U);
}

}  // namespace
}  // namespace wgtune::e2e
