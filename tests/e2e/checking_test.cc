// What counts as the same output, and which baselines prove nothing.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernel/launch/dims.h"
#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;

class Checking : public testing::Test {
 protected:
  // Tunes `body` over 256 invocations at the sizes 16 (the baseline) and 32, where `odd` is true.
  v1::Job TuneBody(const std::string& type, const std::string& body, const std::string& spec = "") {
    const std::string source = fmt::format(R"(#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Src {{ {0} src[]; }};
        layout(binding = 1) buffer Dst {{ {0} dst[]; }};
        void main() {{
          uint i = gl_GlobalInvocationID.x;
          bool odd = gl_WorkGroupSize.x == 32;
          {1}
        }})",
                                           type, body);
    return daemon_.Tune(daemon_.SpecOf(
        source,
        R"(global: "256" baseline { local: "16" } space { local_x: ["16", "32"] } exhaustive: true
)" + spec));
  }

  // Why the size 32 is wrong; empty if it is right.
  std::string Verdict(const std::string& type, const std::string& body,
                      const std::string& spec = "") {
    const v1::Job job = TuneBody(type, body, spec);
    for (const v1::Candidate& candidate : job.candidates()) {
      if (candidate.local(0) == 32 && candidate.samples_us_size() != 0) return candidate.reason();
    }
    ADD_FAILURE() << "the size 32 never ran: " << job.error();
    return "";
  }

  Daemon daemon_;
};

TEST_F(Checking, FloatsMatchWithinTheTolerance) {
  EXPECT_EQ(Verdict("float", "dst[i] = src[i] * (odd ? 1.00001 : 1.0);"), "");
  const std::string one_percent_off = "dst[i] = (i + 1.0) * (odd && i == 99 ? 1.01 : 1.0);";
  EXPECT_THAT(
      Verdict("float", one_percent_off),
      HasSubstr("`dst` differs in 1 of 256 words: at byte 396 it is 101, the reference 100"));
  EXPECT_EQ(Verdict("float", one_percent_off, "tolerance { rel: 0.02 }"), "");
}

TEST_F(Checking, TinyNumbersAreNotAllAlike) {
  EXPECT_THAT(Verdict("float", "dst[i] = 1e-12 * src[odd ? 255 - i : i];"), HasSubstr("differs"));
}

TEST_F(Checking, RoundingNearZeroIsAllowedAmongLargeNumbers) {
  EXPECT_EQ(Verdict("float", "dst[i] = i == 7 ? (odd ? 1e-4 : 0.0) : 1000.0 * src[i];"), "");
}

TEST_F(Checking, HugeMarksDoNotWidenTheToleranceOfOtherNumbers) {
  EXPECT_THAT(Verdict("float", "dst[i] = i % 8 != 0 ? 1e30 : src[odd ? 255 - i : i];"),
              HasSubstr("differs in 32 of 256"));
}

TEST_F(Checking, AnIndexKeptInAFloatMatchesExactly) {
  const std::string body = "dst[i] = i == 3 ? uintBitsToFloat(odd ? 8 : 7) : src[i];";
  EXPECT_THAT(Verdict("float", body), HasSubstr("differs in 1 of 256"));
  EXPECT_EQ(Verdict("float", body, "tolerance { abs: 1e-9 }"), "");
}

TEST_F(Checking, SkippingASmallUpdateIsWrong) {
  for (const auto& [type, factor] :
       {std::pair("float16_t", "1.008hf"), {"float", "1.00001"}, {"double", "1.0000000001lf"}}) {
    EXPECT_THAT(Verdict(type, fmt::format("if (!odd) dst[i] *= {};", factor)), HasSubstr("differs"))
        << type;
  }
  EXPECT_EQ(Verdict("float", "dst[i] += src[i] * (odd ? 1.0001e-5 : 1e-5) * dst[i];"), "");
}

TEST_F(Checking, IntegersMatchExactly) {
  EXPECT_THAT(Verdict("int", "dst[i] = -1000000000 + (odd && i == 3 ? 1 : 0);"),
              HasSubstr("it is -999999999, the reference -1000000000"));
}

TEST_F(Checking, NanMatchesOnlyNan) {
  const std::string others = "dst[i] = i != 0 ? src[i] : ";
  EXPECT_EQ(Verdict("float", others + "uintBitsToFloat(odd ? 0x7FC00001 : 0x7FC00000);"), "");
  EXPECT_THAT(Verdict("float", others + "uintBitsToFloat(odd ? 0x7FC00000 : 0);"),
              HasSubstr("nan"));
  EXPECT_THAT(Verdict("float", others + "uintBitsToFloat(odd ? 0x7F800000 : 0x7FC00000);"),
              HasSubstr("inf"));
  EXPECT_THAT(Verdict("float", "if (i != 0 || !odd) " + others + "uintBitsToFloat(0x7FC00000);"),
              HasSubstr("unwritten"));
}

TEST_F(Checking, HalvesAndDoublesHaveTolerancesOfTheirOwn) {
  EXPECT_EQ(Verdict("float16_t", "dst[i] = float16_t(float(src[i]) * (odd ? 1.002 : 1.0));"), "");
  EXPECT_THAT(Verdict("float16_t", "dst[i] = float16_t(odd && i == 5 ? 1.5 : 1.0);"),
              HasSubstr("at byte 10 it is 1.5, the reference 1"));
  EXPECT_EQ(Verdict("double", "dst[i] = src[i] * (odd ? 1.000000000001lf : 1.0lf);"), "");
  EXPECT_THAT(Verdict("double", "dst[i] = src[i] * (odd ? 1.0000001lf : 1.0lf);"),
              HasSubstr("differs"));
  EXPECT_THAT(Verdict("double", "dst[i] = 1e200lf * src[odd ? 255 - i : i];"),
              HasSubstr("differs"));
}

TEST_F(Checking, AWritePastTheEndIsWrong) {
  EXPECT_EQ(Verdict("float", "dst[i] = src[i]; if (odd) dst[256 + i] = 1.0;"),
            "writes past the end of `dst`");
}

constexpr char kThroughSixteenSharedWords[] = R"(#version 450
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Data { uint v[]; };
    layout(push_constant) uniform Push { uint largest; };
    shared uint row[16];
    void main() {
      uint value = v[gl_GlobalInvocationID.x];
      if (gl_WorkGroupSize.x <= largest) {
        row[gl_LocalInvocationID.x] = value;
        value = row[gl_LocalInvocationID.x];
      }
      v[gl_GlobalInvocationID.x] = value + 1;
    })";

TEST_F(Checking, OnlyANamedBaselineIsTrustedNotToOverrunSharedMemory) {
  const std::string spec = R"(global: "256" space { local_x: ["16", "32", "64"] }
                              push { key: "largest" value { values: "16" } })";
  EXPECT_EQ(
      daemon_.Tune(daemon_.SpecOf(kThroughSixteenSharedWords, spec)).error(),
      "baseline: takes element 63 of 16 in the shared array `row`; name a `baseline` that fits it");
  const v1::Job job = daemon_.Tune(
      daemon_.SpecOf(kThroughSixteenSharedWords, spec + R"(baseline { local: "32" })"));
  ASSERT_EQ(job.candidates_size(), 3) << job.error();
  for (const v1::Candidate& candidate : job.candidates()) {
    EXPECT_EQ(candidate.status() == v1::Candidate::ILLEGAL, candidate.local(0) == 64);
  }
}

TEST_F(Checking, ASizeThatOverrunsSharedMemoryIsNeverRunThoughItsOutputWouldBeRight) {
  const v1::Job job = daemon_.Tune(daemon_.SpecOf(kThroughSixteenSharedWords, R"(
      global: "256" baseline { local: "16" } space { local_x: ["8", "16", "32"] }
      push { key: "largest" value { values: "32" } })"));
  ASSERT_EQ(job.candidates_size(), 3) << job.error();
  for (const v1::Candidate& candidate : job.candidates()) {
    const bool overruns = candidate.local(0) == 32;
    EXPECT_EQ(candidate.status() == v1::Candidate::ILLEGAL, overruns);
    EXPECT_EQ(candidate.samples_us().empty(), overruns);
    if (overruns) {
      EXPECT_EQ(candidate.reason(), "takes element 31 of 16 in the shared array `row`");
    }
  }
}

TEST_F(Checking, AReadPastTheEndIsNotHiddenByLargeNumbersOrAThreshold) {
  for (const std::string body :
       {"dst[i] = src[i + 128] + 5e4;", "dst[i] = max(src[i + 128], 2.0);"}) {
    EXPECT_THAT(TuneBody("float", body).error(), HasSubstr("reads past the end of `src`"));
  }
}

TEST_F(Checking, AnUndersizedBufferIsNamed) {
  const std::string copy = "dst[i] = src[i];";
  const v1::Job output = TuneBody("float", copy, R"(args { key: "dst" value { count: "255" } })");
  EXPECT_EQ(output.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(output.error(), HasSubstr("writes past the end of `dst`"));
  const v1::Job input = TuneBody("float", copy, R"(args { key: "src" value { count: "255" } })");
  EXPECT_THAT(input.error(), HasSubstr("reads past the end of `src`"));
}

TEST_F(Checking, ABaselineThatProvesNothingFailsTheJob) {
  EXPECT_THAT(TuneBody("float", "dst[i] = uintBitsToFloat(0x7FC00000 + i);").error(),
              HasSubstr("only NaN"));
  EXPECT_THAT(TuneBody("float", "dst[i] = odd || src[i] > 5.0 ? 1.0 : 0.0;").error(),
              HasSubstr("only zeros"));
  EXPECT_THAT(TuneBody("float", "dst[i] = odd && dst[i] > 5.0 ? 1.0 : 0.0;",
                       R"(args { key: "src" value { same_as: "dst" } })")
                  .error(),
              HasSubstr("only zeros"));
  // A buffer that is wrongly declared an input is not restored, so each run gives another result.
  EXPECT_THAT(
      TuneBody("int", "dst[i] = ++src[i];", R"(args { key: "src" value { access: IN } })").error(),
      HasSubstr("disagrees with itself"));
  EXPECT_THAT(daemon_.Pins(), testing::IsEmpty());
}

TEST_F(Checking, AnOutputThatIsNeverWrittenIsNamed) {
  const std::string source = R"(#version 450
      layout(local_size_x = 16, local_size_x_id = 0) in;
      layout(push_constant) uniform Push { uint n; };
      layout(binding = 0) buffer Dst { uint dst[]; };
      layout(binding = 1) buffer Extra { uint extra[]; };
      void main() {
        uint i = gl_GlobalInvocationID.x;
        dst[i] = i;
        if (i < n) extra[i] = gl_LocalInvocationID.x;
      })";
  const std::string job = R"(global: "256" max_evaluations: 2 )";
  EXPECT_THAT(daemon_.Tune(daemon_.SpecOf(source, job)).error(),
              HasSubstr("wrote nothing to `extra`"));
  const std::string untouched = R"(args { key: "extra" value { access: IN_OUT } })";
  EXPECT_EQ(daemon_.Tune(daemon_.SpecOf(source, job + untouched)).error(), "");
}

TEST_F(Checking, ZerosProveNothingOfATunedConstant) {
  const v1::Job job = daemon_.Tune(daemon_.SpecOf(
      R"(#version 450
      layout(local_size_x = 16) in;
      layout(constant_id = 3) const uint step = 1;
      layout(push_constant) uniform Push { uint scale; };
      layout(binding = 0) buffer Src { uint src[]; };
      layout(binding = 1) buffer Dst { uint dst[]; };
      void main() { uint i = gl_GlobalInvocationID.x; dst[i] = src[i / step] * scale; })",
      R"(global: "256" space { constants { key: "step" value { values: ["1", "2"] } } })"));
  EXPECT_THAT(job.error(), HasSubstr("only zeros"));
}

}  // namespace
}  // namespace wgtune::e2e
