#include <SQLiteCpp/Database.h>

#include "kernel/digest/sha256.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PinsTest : public ServiceTest {
 protected:
  v1::GetPipelineReply PipelineOf(uint32_t n, const std::string& text = "") {
    auto request = Parse<v1::GetPipelineRequest>(text);
    request.mutable_look_up()->MergeFrom(LookUpOf(n));
    return Must(daemon_.Call(&Stub::GetPipeline, request));
  }

  // How many pipelines the daemon builds to answer with a sound blob.
  uint32_t BuildsFor(uint32_t n, const std::string& text = "") {
    const uint32_t before = daemon_.Status().pipelines_built();
    const v1::GetPipelineReply reply = PipelineOf(n, text);
    EXPECT_EQ(reply.no_blob_reason(), "");
    EXPECT_FALSE(reply.blob().empty());
    EXPECT_EQ(reply.blob_sha256(), Sha256(reply.blob()));
    return daemon_.Status().pipelines_built() - before;
  }

  std::vector<v1::ExportRecord> Export() {
    grpc::ClientContext context;
    const auto reader = daemon_.stub().Export(&context, {});
    std::vector<v1::ExportRecord> records;
    for (v1::ExportRecord record; reader->Read(&record);) records.push_back(record);
    EXPECT_TRUE(reader->Finish().ok());
    return records;
  }

  static absl::StatusOr<v1::ImportReply> Import(const Client& into,
                                                const std::vector<v1::ExportRecord>& records) {
    grpc::ClientContext context;
    v1::ImportReply reply;
    const auto writer = into.stub().Import(&context, &reply);
    for (const v1::ExportRecord& record : records) writer->Write(record);
    writer->WritesDone();
    RETURN_IF_ERROR(FromGrpc(writer->Finish()));
    return reply;
  }
};

// A layout with a binding more than the kernel uses.
constexpr char kWiderLayout[] = R"(layout {
    sets { bindings [{ binding: 0 type: 7 count: 1 stages: 32 },
                     { binding: 1 type: 7 count: 1 stages: 32 },
                     { binding: 2 type: 7 count: 1 stages: 32 }] }
    push_ranges { stages: 32 size: 16 } })";

TEST_F(PinsTest, KeepsItsIdAndHistoryThroughUnpinning) {
  const v1::Pin pin = PinAt(Doubling(256), 16);
  const auto id = WithId<v1::PinRequest>(pin.id());
  EXPECT_EQ(Must(daemon_.Call(&Stub::Unpin, id)).state(), v1::Pin::UNPINNED);
  daemon_.Restart();
  EXPECT_THAT(daemon_.Pins(), testing::IsEmpty());
  EXPECT_EQ(daemon_.Status().pins(), 0U);
  EXPECT_EQ(LookUp(LookUpOf(256)).source(), v1::LookUpReply::BASELINE);
  EXPECT_THAT(daemon_.Call(&Stub::Unpin, id), FailsWith(absl::StatusCode::kNotFound, "already"));

  v1::JobSpec spec = Doubling(256, {16});
  EXPECT_EQ(Settled(spec).pin_id(), pin.id());
  spec.set_name("again");
  Settled(spec);
  EXPECT_THAT(EventsOf(pin.id()), ElementsAre(v1::PinEvent::PINNED_BY_USER, v1::PinEvent::UNPINNED,
                                              v1::PinEvent::TUNED, v1::PinEvent::CONFIRMED));
  EXPECT_EQ(daemon_.Status().pins(), 1U);
}

TEST_F(PinsTest, WatchersHearOfPinsAndOfBlobsBuiltInTheBackground) {
  grpc::ClientContext context;
  const auto reader = daemon_.stub().WatchPins(&context, {});
  const auto next = [&] {
    v1::PinChange change;
    return reader->Read(&change) ? change.module_sha256() : "the stream has ended";
  };
  EXPECT_EQ(next(), "");
  const v1::Pin pin = PinAt(Doubling(256), 16);
  EXPECT_EQ(next(), pin.problem().module_sha256());

  const std::string no_wait = std::string("no_wait: true ") + kWiderLayout;
  EXPECT_THAT(PipelineOf(256, no_wait).no_blob_reason(), HasSubstr("still building"));
  EXPECT_EQ(next(), pin.problem().module_sha256());
  EXPECT_EQ(BuildsFor(256, no_wait), 0U);

  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(pin.id())));
  EXPECT_EQ(next(), pin.problem().module_sha256());
  EXPECT_EQ(daemon_.Stop(), 0);
  EXPECT_EQ(next(), "the stream has ended");
}

TEST_F(PinsTest, BuildsABlobOnceForEachRecipe) {
  PinAt(Doubling(256), 16);
  EXPECT_EQ(BuildsFor(256), 0U) << "the job has stored it";
  EXPECT_EQ(BuildsFor(512), 0U) << "only the group counts differ";
  for (const char* other :
       {kWiderLayout, "look_up { problem { options { robustness: true } } }",
        "look_up { baseline_local: 4 problem { constants { id: 7 bits: 1 size: 4 } } }"}) {
    EXPECT_EQ(BuildsFor(256, other), 1U) << other;
    EXPECT_EQ(BuildsFor(256, other), 0U) << other;
  }
  const v1::GetPipelineReply misfit = PipelineOf(256, "layout {}");
  EXPECT_EQ(misfit.look_up().source(), v1::LookUpReply::PIN);
  EXPECT_EQ(misfit.blob(), "");
  EXPECT_NE(misfit.no_blob_reason(), "");
}

TEST_F(PinsTest, ADamagedBlobIsRebuilt) {
  PinAt(Doubling(256), 16);
  const std::string sound = PipelineOf(256).blob();
  daemon_.Stop();
  ASSERT_EQ(SQLite::Database(daemon_.database(), SQLite::OPEN_READWRITE)
                .exec("UPDATE blobs SET data = CAST(X'FF' || substr(data, 2) AS BLOB)"),
            1);
  daemon_.Start();
  EXPECT_EQ(BuildsFor(256), 1U);
  EXPECT_EQ(BuildsFor(256), 0U);
  EXPECT_EQ(PipelineOf(256).blob(), sound);
  EXPECT_EQ(CacheNamed("blobs").used(), sound.size());
}

TEST_F(PinsTest, ARewrittenModuleComesWithItsPin) {
  const v1::JobSpec spec = daemon_.SpecOf(R"(#version 450
      layout(local_size_x = 1) in;
      layout(binding = 0) writeonly buffer Dst { uint dst[]; };
      void main() { dst[gl_GlobalInvocationID.x] = 1; })",
                                          R"(global: "256" baseline { local: "1" })");
  const v1::Pin pin = PinAt(spec, 32);
  v1::GetPipelineRequest request;
  *request.mutable_look_up()->mutable_problem() = pin.problem();
  const v1::GetPipelineReply reply = Must(daemon_.Call(&Stub::GetPipeline, request));
  EXPECT_NE(pin.launch().module_sha256(), spec.module_sha256());
  EXPECT_EQ(Sha256(reply.module()), pin.launch().module_sha256());
}

TEST_F(PinsTest, AnImportedPinIsServedOnlyOnceItIsChecked) {
  const v1::Pin pin = PinAt(Doubling(256), 32);
  std::vector<v1::ExportRecord> records = Export();
  ASSERT_EQ(records.size(), 4U);
  v1::Pin& travelling = *records[2].mutable_pin()->mutable_pin();
  travelling.mutable_device()->set_vendor_id(0x10de);
  travelling.mutable_launch()->mutable_regions(0)->set_groups(0, 1);

  Daemon other;
  other.Upload(CompileGlsl(kDoubling));
  const uint32_t in_the_way = Must(other.Submit(LongDoubling())).id();
  const v1::ImportReply reply = Must(Import(other, records));
  ASSERT_EQ(reply.jobs_size(), 1);
  other.Restart();
  EXPECT_EQ(other.Pins().at(0).state(), v1::Pin::UNCHECKED);
  EXPECT_THAT(Must(other.Call(&Stub::LookUp, LookUpOf(256))).reason(), HasSubstr("imported"));

  Must(other.Call(&Stub::Cancel, WithId<v1::JobRequest>(in_the_way)));
  ASSERT_THAT(other.Await(reply.jobs(0).id()), IsDone());
  const v1::LookUpReply found = Must(other.Call(&Stub::LookUp, LookUpOf(256)));
  EXPECT_EQ(found.source(), v1::LookUpReply::PIN);
  EXPECT_EQ(found.launch().DebugString(), pin.launch().DebugString());
}

TEST_F(PinsTest, AnImportedPinThatIsWrongOrIllegalHereIsNeverServed) {
  const v1::JobSpec spec = daemon_.SpecOf(R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(binding = 0) writeonly buffer Dst { uint dst[]; };
      void main() { dst[gl_GlobalInvocationID.x] = gl_LocalInvocationID.x; })",
                                          R"(global: "65536" baseline { local: "16" })");
  PinAt(spec, 16);
  std::vector<v1::ExportRecord> records = Export();
  Daemon other;
  for (const uint32_t size : {32, 65536}) {
    records[2].mutable_pin()->mutable_pin()->set_local(0, size);
    EXPECT_EQ(other.Await(Must(Import(other, records)).jobs(0).id()).state(), v1::Job::FAILED);
    EXPECT_THAT(other.Pins(), testing::IsEmpty());
  }
}

TEST_F(PinsTest, ADamagedExportImportsNothing) {
  PinAt(Doubling(256), 32);
  const std::vector<v1::ExportRecord> sound = Export();
  Daemon other;
  const auto refused = [&](const std::function<void(std::vector<v1::ExportRecord>&)>& damage) {
    std::vector<v1::ExportRecord> records = sound;
    damage(records);
    return absl::IsInvalidArgument(Import(other, records).status());
  };
  EXPECT_TRUE(refused([](auto& records) { records.pop_back(); }));
  EXPECT_TRUE(refused([](auto& records) { records.erase(records.begin()); }));
  EXPECT_TRUE(refused([](auto& records) { records.erase(records.begin() + 2); }));
  EXPECT_TRUE(refused([](auto& records) { records[0].mutable_header()->set_format_version(99); }));
  EXPECT_TRUE(
      refused([](auto& records) { records[1].mutable_upload()->mutable_data()->at(99)++; }));
  EXPECT_EQ(Must(other.Call(&Stub::ListJobs, {})).jobs_size(), 0);
}

}  // namespace
}  // namespace wgtune::e2e
