#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

class CorrectnessTest : public ServiceTest {
 protected:
  // Tunes `body` over 4,096 items at sizes 8 to 64. `data` is an array of as many words.
  v1::JobSpec SpecWith(const std::string& body, int baseline) {
    const std::string glsl = R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(binding = 0) buffer Data { uint data[]; };
      void main() { uint i = gl_GlobalInvocationID.x; )" +
                             body + "}";
    v1::JobSpec spec = daemon_.SpecOf(glsl, R"(
      global: "4096" exhaustive: true space { local_x: ["8", "16", "32", "64"] }
      args { key: "data" value { count: "4096" fill { iota: true } } })");
    spec.mutable_baseline()->add_local(std::to_string(baseline));
    return spec;
  }

  static std::set<uint32_t> WrongSizes(const v1::Job& job) {
    std::set<uint32_t> sizes;
    for (const v1::Candidate& candidate : job.candidates()) {
      if (candidate.status() == v1::Candidate::WRONG) sizes.insert(candidate.local(0));
    }
    return sizes;
  }
};

TEST_F(CorrectnessTest, AKernelThatIsRightAtOneSizePinsThatSize) {
  const v1::Job job =
      Settled(SpecWith("data[i] = gl_WorkGroupID.x * 16 + gl_LocalInvocationID.x;", 16));
  ASSERT_THAT(job, IsDone());
  EXPECT_THAT(WrongSizes(job), testing::ElementsAre(8, 32, 64));
  EXPECT_THAT(daemon_.Pins().at(0).local(), testing::ElementsAre(16, 1, 1));
}

TEST_F(CorrectnessTest, ASizeThatWritesHalfTheOutputNeverWins) {
  const v1::JobSpec spec = SpecWith("if (gl_LocalInvocationID.x < 16) data[i] = i;", 8);
  const v1::Job job = Settled(spec);
  ASSERT_THAT(job, IsDone());
  EXPECT_THAT(WrongSizes(job), testing::ElementsAre(32, 64));
  EXPECT_LE(job.best().local(0), 16U);

  auto request = Parse<v1::SubmitRequest>("pin { local: [32, 1, 1] }");
  *request.mutable_spec() = spec;
  EXPECT_EQ(Settled(request).state(), v1::Job::FAILED);
  EXPECT_EQ(daemon_.Pins().at(0).local(0), job.best().local(0));
}

TEST_F(CorrectnessTest, AnInPlaceKernelValidates) {
  const v1::Job job = Settled(SpecWith("data[i] = data[i] * 3 + 1;", 16));
  EXPECT_THAT(job, IsDone());
  EXPECT_THAT(WrongSizes(job), testing::IsEmpty());
}

TEST_F(CorrectnessTest, AnAtomicCounterValidates) {
  const v1::Job job = Settled(SpecWith("atomicAdd(data[i % 4], 1);", 16));
  EXPECT_THAT(job, IsDone());
  EXPECT_THAT(WrongSizes(job), testing::IsEmpty());
}

TEST_F(CorrectnessTest, AKernelThatWritesNothingFails) {
  const v1::Job job = Settled(SpecWith("if (i > 100000) data[i] = i;", 16));
  EXPECT_EQ(job.state(), v1::Job::FAILED);
  EXPECT_THAT(job.error(), testing::HasSubstr("nothing"));
  EXPECT_THAT(daemon_.Pins(), testing::IsEmpty());
}

TEST_F(CorrectnessTest, UploadedInputsAndExpectationsOfManyPartsReachTheDevice) {
  constexpr uint32_t kItems = 700'000;
  const auto words = [&](uint32_t factor) {
    std::vector<uint32_t> values(kItems);
    for (uint32_t index = 0; index < kItems; ++index) values[index] = (index ^ 0x155) * factor;
    v1::Data data;
    data.set_bytes(kItems * sizeof(uint32_t));
    data.set_sha256(daemon_.Upload({reinterpret_cast<const char*>(values.data()), data.bytes()}));
    return data;
  };
  v1::JobSpec spec = Doubling(kItems);
  *(*spec.mutable_args())["src"].mutable_fill()->mutable_data() = words(1);
  *(*spec.mutable_args())["dst"].mutable_expect() = words(2);
  EXPECT_THAT(Settled(spec), IsDone());
  *(*spec.mutable_args())["dst"].mutable_expect() = words(3);
  EXPECT_EQ(Settled(spec).state(), v1::Job::FAILED);
}

}  // namespace
}  // namespace wgtune::e2e
