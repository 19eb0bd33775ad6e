// The library with a daemon that goes, hangs or answers wrongly.
#include <sys/wait.h>

#include <csignal>

#include "kernel/digest/sha256.h"
#include "tests/e2e/library/application.h"
#include "tests/e2e/library/tampering_proxy.h"

namespace wgtune::e2e {
namespace {

class LibraryOutage : public testing::Test {
 protected:
  LibraryOutage() { PinShape(daemon_, GridJob(daemon_, grid_, 128, 64), {32, 4, 1}); }

  static bool GetsThePin(const Kernel& kernel) {
    return Eventually([&] { return kernel.Acquire({128, 64})->source == WGTUNE_SOURCE_PIN; });
  }

  // Returns once the daemon can no longer answer.
  void Freeze() {
    daemon_.process().Signal(SIGSTOP);
    siginfo_t stopped = {};
    ASSERT_EQ(waitid(P_PID, daemon_.process().pid(), &stopped, WSTOPPED | WNOWAIT), 0);
  }

  // Runs what the library makes of a reply that `tamper` has changed.
  void ExpectAfter(const TamperingProxy::Tamper& tamper, WgtuneSource source, WgtuneBlob blob,
                   const std::string& reason) {
    SCOPED_TRACE(reason);
    const TamperingProxy proxy(daemon_.stub(), daemon_.folder() / "proxy.sock", tamper);
    Application app(daemon_.folder() / "proxy.sock");
    const Launch launch = app.MakeKernel(grid_).Acquire({128, 64});
    EXPECT_EQ(launch->source, source);
    EXPECT_EQ(launch->blob, blob);
    EXPECT_THAT(source == WGTUNE_SOURCE_PIN ? launch->blob_reason : launch->source_reason,
                testing::HasSubstr(reason));
    EXPECT_EQ(app.driver().blobs_loaded, blob > WGTUNE_BLOB_REFUSED ? 1 : 0);
    EXPECT_TRUE(app.Computes(launch, 128 * 64, {128, 64}));
  }

  Daemon daemon_;
  const std::string grid_ = GridKernel();
};

TEST_F(LibraryOutage, FindsADaemonThatAppearsAndKeepsItsPinsWhenItGoes) {
  daemon_.Kill();
  Application app(daemon_.socket());
  const Kernel kernel = app.MakeKernel(grid_);
  EXPECT_EQ(kernel.Acquire({128, 64})->source, WGTUNE_SOURCE_BASELINE);
  daemon_.Start();
  ASSERT_TRUE(GetsThePin(kernel));
  // This change leaves the first answer waiting to be confirmed.
  kernel.Acquire({32, 32});
  PinShape(daemon_, GridJob(daemon_, grid_, 32, 32), {32, 4, 1});
  ASSERT_TRUE(Eventually([&] { return kernel.Acquire({32, 32})->source == WGTUNE_SOURCE_PIN; }));

  daemon_.Kill();
  ASSERT_TRUE(Eventually([&] { return !app.context().statistics().connected; }));
  EXPECT_EQ(kernel.Acquire({128, 64})->source, WGTUNE_SOURCE_PIN);
  EXPECT_EQ(kernel.Acquire({64, 64})->source, WGTUNE_SOURCE_BASELINE);
  daemon_.Start();
  EXPECT_TRUE(
      Eventually([&] { return kernel.Acquire({64, 64})->source == WGTUNE_SOURCE_NEAREST; }));
}

TEST_F(LibraryOutage, WaitsOnlyOnceForADaemonThatHangs) {
  Application app(daemon_.socket(), {.timeout_ms = 0});
  const Kernel kernel = app.MakeKernel(grid_);
  ASSERT_TRUE(Eventually([&] { return app.context().statistics().connected; }));
  Freeze();
  const Launch launch = kernel.Acquire({128, 64});
  EXPECT_EQ(launch->source, WGTUNE_SOURCE_BASELINE);
  EXPECT_THAT(launch->source_reason, testing::HasSubstr("did not answer within 40 ms"));
  EXPECT_FALSE(app.context().statistics().connected);
  EXPECT_TRUE(app.Computes(launch, 128 * 64, {128, 64}));
  // At 40 ms each, these would outlast the test's time limit.
  for (uint32_t i = 1; i <= 10'000; ++i) {
    ASSERT_EQ(kernel.Acquire({8 * i, 8})->source, WGTUNE_SOURCE_BASELINE);
  }
  daemon_.process().Signal(SIGCONT);
  EXPECT_TRUE(GetsThePin(kernel));
}

TEST_F(LibraryOutage, StartsAndEndsBesideADaemonThatHangs) {
  {
    const Application connected(daemon_.socket());
    ASSERT_TRUE(GetsThePin(connected.MakeKernel(grid_)));
    Freeze();
  }
  const Application late(daemon_.socket(), {.timeout_ms = 0});
  EXPECT_THAT(late.MakeKernel(grid_).Acquire({128, 64})->source_reason,
              testing::HasSubstr("did not answer"));
}

TEST_F(LibraryOutage, KeepsADamagedOrForeignBlobFromTheDriver) {
  using Reply = v1::GetPipelineReply;
  // Lavapipe's blob is sound, but empty.
  ExpectAfter([](Reply&) {}, WGTUNE_SOURCE_PIN, WGTUNE_BLOB_MISSED, "no real cache");
  ExpectAfter(FlipBlobByte, WGTUNE_SOURCE_PIN, WGTUNE_BLOB_REFUSED, "checksum");
  ExpectAfter([](Reply& reply) { reply.mutable_device()->set_driver_version(12345); },
              WGTUNE_SOURCE_PIN, WGTUNE_BLOB_REFUSED, "driver version");
  ExpectAfter(
      [](Reply& reply) {
        FlipBlobByte(reply);
        reply.set_blob_sha256(Sha256(reply.blob()));
      },
      WGTUNE_SOURCE_PIN, WGTUNE_BLOB_REFUSED, "header");
  ExpectAfter(DropBlob, WGTUNE_SOURCE_PIN, WGTUNE_BLOB_NONE, "withheld");
}

TEST_F(LibraryOutage, RunsTheBaselineInsteadOfADamagedModuleOrAnIllegalLaunch) {
  using Reply = v1::GetPipelineReply;
  ExpectAfter(
      [&](Reply& reply) {
        reply.mutable_look_up()->mutable_launch()->set_module_sha256(Sha256("another module"));
        reply.set_module(grid_);
      },
      WGTUNE_SOURCE_BASELINE, WGTUNE_BLOB_NONE, "does not match its hash");
  ExpectAfter(
      [](Reply& reply) {
        reply.mutable_look_up()->mutable_launch()->mutable_regions(0)->set_local(1, 1024);
      },
      WGTUNE_SOURCE_BASELINE, WGTUNE_BLOB_NONE, "limit");
}

}  // namespace
}  // namespace wgtune::e2e
