// Cache hits, on RADV's null device: it compiles for real and has a real cache, but runs nothing.
// The daemon's worker builds the blobs, and this process is the second one.
#include "storage/pins.h"
#include "storage/store.h"
#include "tests/e2e/library/application.h"
#include "tests/e2e/library/tampering_proxy.h"

namespace wgtune::e2e {
namespace {

class LibraryBlob : public testing::Test {
 protected:
  // Nothing can be tuned there, so a pin from lavapipe is stored again under RADV's key.
  LibraryBlob() {
    PinShape(daemon_, GridJob(daemon_, grid_, 128, 64), {32, 4, 1});
    v1::Pin pin = daemon_.Pins().at(0);
    daemon_.options().environment = NullRadv();
    daemon_.Restart();
    *pin.mutable_device() = Must(daemon_.Call(&Stub::ListDevices, {})).devices(0).key();
    EditStore([&](storage::Connection& db) { storage::PutPin(db, pin, v1::PinEvent::TUNED); });
  }

  void EditStore(const std::function<void(storage::Connection&)>& edit) {
    daemon_.Stop();
    const absl::Status status = Must(storage::Store::Open(daemon_.database()))->Write(edit);
    EXPECT_TRUE(status.ok()) << status;
    daemon_.Start();
  }

  Launch Acquire(const Application& app, const HostLayout& layout, bool may_compile = false) const {
    PipelineInfo info(grid_, layout);
    if (!may_compile)
      info.pipeline.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    Launch launch = Kernel(app.context(), info.kernel).Acquire({128, 64});
    EXPECT_EQ(LocalOf(launch), (Shape{32, 4, 1})) << launch->source_reason;
    return launch;
  }

  WgtuneBlob OutcomeWith(uint32_t features, const std::filesystem::path& socket,
                         bool may_compile = false) const {
    const Application app(socket, {features, NullRadv()});
    return Acquire(app, app.layout(), may_compile)->blob;
  }

  Daemon daemon_;
  const std::string grid_ = GridKernel();
  const std::filesystem::path proxy_socket_ = daemon_.folder() / "proxy.sock";
};

TEST_F(LibraryBlob, ThePinNeedsNoCompileWithTheBlobAndOneWithout) {
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL, daemon_.socket()), WGTUNE_BLOB_HIT);
  const TamperingProxy proxy(daemon_.stub(), proxy_socket_, DropBlob);
  EXPECT_THAT(
      [&] { OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL, proxy_socket_); },
      testing::Throws<Exception>(testing::Property(&Exception::result, WGTUNE_COMPILE_REQUIRED)));
}

TEST_F(LibraryBlob, EachLayoutHitsAndIsBuiltByTheDaemonOnce) {
  const std::vector<LayoutOptions> layouts = {
      {.push_ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 8}}},
      {5, VK_SHADER_STAGE_ALL, false, {{VK_SHADER_STAGE_ALL, 0, 128}}},
      {3, VK_SHADER_STAGE_COMPUTE_BIT, true, {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 64}}}};
  std::vector<uint32_t> built;
  for (int round = 0; round < 2; ++round) {
    Application app(daemon_.socket(), {.environment = NullRadv()});
    for (const LayoutOptions& layout : layouts) {
      EXPECT_EQ(Acquire(app, app.host().AddLayout(layout))->blob, WGTUNE_BLOB_HIT);
    }
    EXPECT_EQ(app.context().statistics().blob_hits, layouts.size());
    built.push_back(daemon_.Status().pipelines_built());
  }
  EXPECT_GT(built[0], 0);
  EXPECT_EQ(built[1], built[0]);
}

TEST_F(LibraryBlob, ADeviceWithRobustBufferAccessHits) {
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL | WGTUNE_FEATURE_ROBUST_BUFFER_ACCESS,
                        daemon_.socket()),
            WGTUNE_BLOB_HIT);
}

TEST_F(LibraryBlob, TheOutcomeIsKnownOnlyThroughAnEnabledFeature) {
  EXPECT_EQ(OutcomeWith(0, daemon_.socket(), true), WGTUNE_BLOB_UNCONFIRMED);
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CREATION_FEEDBACK, daemon_.socket(), true), WGTUNE_BLOB_HIT);
  // The pipeline then differs from the one in the blob.
  const TamperingProxy proxy(daemon_.stub(), proxy_socket_, [](v1::GetPipelineReply& reply) {
    reply.mutable_look_up()->mutable_launch()->mutable_regions(0)->mutable_constants(0)->set_bits(
        16);
  });
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CREATION_FEEDBACK, proxy_socket_, true), WGTUNE_BLOB_MISSED);
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL, proxy_socket_, true), WGTUNE_BLOB_MISSED);
}

TEST_F(LibraryBlob, AByteFlippedOnTheWayIsRefusedAndThePinCompiled) {
  const TamperingProxy proxy(daemon_.stub(), proxy_socket_, FlipBlobByte);
  Application app(proxy_socket_, {.environment = NullRadv()});
  EXPECT_EQ(Acquire(app, app.layout(), true)->blob, WGTUNE_BLOB_REFUSED);
  EXPECT_EQ(app.driver().blobs_loaded, 0);
  EXPECT_EQ(app.driver().pipelines_created, 1);
}

TEST_F(LibraryBlob, AByteFlippedInTheStoreHasTheBlobRebuilt) {
  ASSERT_EQ(OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL, daemon_.socket()), WGTUNE_BLOB_HIT);
  EditStore([](storage::Connection& db) {
    for (const std::string& sound : db.All<std::string>("SELECT DISTINCT data FROM blobs")) {
      std::string damaged = sound;
      damaged[damaged.size() / 2] ^= 1;
      EXPECT_GT(db.Execute("UPDATE blobs SET data = ? WHERE data = ?", storage::Bytes{damaged},
                           storage::Bytes{sound}),
                0);
    }
  });
  EXPECT_EQ(OutcomeWith(WGTUNE_FEATURE_CACHE_CONTROL, daemon_.socket()), WGTUNE_BLOB_HIT);
  EXPECT_GT(daemon_.Status().pipelines_built(), 0);
}

}  // namespace
}  // namespace wgtune::e2e
