#include "kernel/digest/sha256.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

class LimitsTest : public ServiceTest {
 protected:
  LimitsTest()
      : ServiceTest({.flags = {"--max-blob-bytes", "1KiB", "--max-upload-bytes", "10000",
                               "--max-old-jobs", "2"}}) {}

  bool Has(const std::string& sha256) { return Download(sha256).ok(); }

  absl::StatusOr<std::string> Download(const std::string& sha256) {
    grpc::ClientContext context;
    v1::DownloadRequest request;
    request.set_sha256(sha256);
    const auto reader = daemon_.stub().Download(&context, request);
    std::string content;
    for (v1::Chunk chunk; reader->Read(&chunk);) content += chunk.data();
    RETURN_IF_ERROR(FromGrpc(reader->Finish()));
    return content;
  }

  bool Settles(const std::string& cache) {
    return Eventually([&] { return CacheNamed(cache).used() <= CacheNamed(cache).limit(); });
  }
};

TEST_F(LimitsTest, UploadsOfAnySizeComeBackWhole) {
  for (const size_t size : {0, 1, 1 << 20, (5 << 20) + 3}) {
    std::string content(size, '\0');
    for (size_t index = 0; index < size; ++index) content[index] = static_cast<char>(index % 251);
    v1::FindMissingRequest request;
    request.add_sha256(Sha256(content));
    EXPECT_EQ(Must(daemon_.Call(&Stub::FindMissing, request)).sha256_size(), 1);
    EXPECT_EQ(daemon_.Upload(content), Sha256(content));
    EXPECT_EQ(daemon_.Upload(content), Sha256(content));
    EXPECT_EQ(Must(daemon_.Call(&Stub::FindMissing, request)).sha256_size(), 0);
    EXPECT_TRUE(Must(Download(Sha256(content))) == content) << "new uploads are never evicted";
  }
  EXPECT_EQ(CacheNamed("uploads").used(), (6U << 20) + 4);
}

TEST_F(LimitsTest, WhatIsTooLargeIsRefusedByName) {
  v1::JobSpec spec = Doubling(64);
  spec.set_module_sha256(daemon_.Upload(std::string((64 << 20) + 1, '\0')));
  EXPECT_THAT(daemon_.Submit(spec), FailsWith(absl::StatusCode::kResourceExhausted, "64 MiB"));

  spec = daemon_.SpecOf(R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(binding = 0) buffer Part { uint v[]; } parts[4096];
      void main() { parts[0].v[gl_GlobalInvocationID.x] = 1; })",
                        R"(global: "64" args { key: "parts" value { bytes: "1 << 26" } })");
  EXPECT_THAT(daemon_.Submit(spec),
              FailsWith(absl::StatusCode::kInvalidArgument, "needs 524289 MiB of device memory"));
  EXPECT_EQ(Must(daemon_.Call(&Stub::ListJobs, {})).jobs_size(), 0);
}

TEST_F(LimitsTest, AnUploadThatAnnouncesTooMuchIsRefusedAtOnce) {
  const auto announcing = [&](uint64_t bytes) {
    grpc::ClientContext context;
    v1::UploadReply reply;
    const auto writer = daemon_.stub().Upload(&context, &reply);
    writer->WriteLast(Parse<v1::UploadRequest>(fmt::format("total_bytes: {}", bytes)), {});
    return writer->Finish().error_message();
  };
  EXPECT_EQ(announcing(uint64_t{16} << 30), "");
  EXPECT_EQ(announcing((uint64_t{16} << 30) + 1), "an upload may have at most 16 GiB");
}

TEST_F(LimitsTest, AWatchPastTheLimitIsRefusedAndOneThatHasEndedMakesRoom) {
  const UniqueFd lock = HoldGpuLock();
  const auto job = WithId<v1::JobRequest>(Must(daemon_.Submit(Doubling(128))).id());
  OpenStreams<v1::Job> streams;
  const auto watch = [&] { return streams.Add(daemon_, &Stub::Watch, job); };
  for (int count = 0; count < 1024; ++count) ASSERT_EQ(watch(), "");
  EXPECT_THAT(watch(), testing::HasSubstr("1024 Watch streams"));
  streams.Clear();
  EXPECT_TRUE(Eventually([&] { return watch().empty(); }));
}

TEST_F(LimitsTest, EvictionSparesWhatPinsAndUnfinishedJobsNeed) {
  const auto with_input = [&](v1::JobSpec spec, char filler) {
    v1::Data& data = *(*spec.mutable_args())["src"].mutable_fill()->mutable_data();
    data.set_bytes(16384);
    data.set_sha256(daemon_.Upload(std::string(data.bytes(), filler)));
    return spec;
  };
  const v1::Pin pin = PinAt(with_input(Doubling(4096), 'p'), 16);
  for (int round = 0; round < 5; ++round) PinAt(Doubling(64), 8 << round);
  const uint32_t unfinished = Must(daemon_.Submit(with_input(LongDoubling(), 'u'))).id();
  const std::string spare = daemon_.Upload(std::string(16384, 's'));
  daemon_.options().flags.insert(daemon_.options().flags.end(), {"--upload-grace", "0"});
  daemon_.Restart();

  ASSERT_TRUE(Settles("uploads") && Settles("old jobs"));
  EXPECT_FALSE(Has(spare));
  EXPECT_TRUE(Has(Sha256(std::string(16384, 'p'))));
  EXPECT_TRUE(Has(Sha256(std::string(16384, 'u'))));
  EXPECT_EQ(JobOf(pin.job_id()).state(), v1::Job::DONE);
  EXPECT_EQ(Must(daemon_.Call(&Stub::ListJobs, {})).jobs_size(), 5) << "2 pinned, 2 old, 1 to run";

  Must(daemon_.Call(&Stub::Cancel, WithId<v1::JobRequest>(unfinished)));
  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(pin.id())));
  ASSERT_TRUE(Settles("uploads"));
  EXPECT_FALSE(Has(Sha256(std::string(16384, 'p'))));
  EXPECT_EQ(LookUp(LookUpOf(64)).source(), v1::LookUpReply::PIN);
}

TEST_F(LimitsTest, NoPipelineOfASweepOutlivesIt) {
  const uint32_t id = Must(daemon_.Submit(LongDoubling())).id();
  AwaitMeasurements(id);
  EXPECT_GT(daemon_.Status().live_pipelines(), 1U);
  Must(daemon_.Call(&Stub::Cancel, WithId<v1::JobRequest>(id)));
  PinAt(Doubling(256), 16);
  EXPECT_TRUE(Eventually([&] { return daemon_.Status().live_pipelines() == 0; }));
}

TEST_F(LimitsTest, TenThousandDistinctSizesLeaveTheCachesAtTheirLimits) {
  PinAt(Doubling(256), 16);
  for (uint32_t n = 1; n <= 10'000; ++n) {
    v1::GetPipelineRequest request;
    *request.mutable_look_up() = LookUpOf(n);
    request.mutable_look_up()->add_guarded(true);
    // Sizes alone would share the pin's blob, so some come with a constant that needs their own.
    if (n % 20 == 0) {
      v1::ConstantValue& bias = *request.mutable_look_up()->mutable_problem()->add_constants();
      bias.set_id(7);
      bias.set_bits(n);
    }
    ASSERT_EQ(Must(daemon_.Call(&Stub::GetPipeline, request)).no_blob_reason(), "");
  }
  ASSERT_TRUE(Settles("blobs"));
  EXPECT_GT(CacheNamed("blobs").used(), CacheNamed("blobs").limit() / 2);
  const v1::DaemonStatus status = daemon_.Status();
  EXPECT_GE(status.pipelines_built(), 500U);
  for (const v1::DaemonStatus::Cache& cache : status.caches()) {
    EXPECT_LE(cache.used(), cache.limit()) << cache.name();
  }
  EXPECT_EQ(LookUp(LookUpOf(256)).source(), v1::LookUpReply::PIN);
}

}  // namespace
}  // namespace wgtune::e2e
