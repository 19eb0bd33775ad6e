#include <sched.h>
#include <sys/mount.h>

#include <fstream>

#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

// A daemon whose database is on a disk of 4 MiB.
class FullDiskTest : public ServiceTest {
 protected:
  void SetUp() override {
    if (unshare(CLONE_NEWNS) != 0) GTEST_SKIP() << "only root can mount a small disk";
    std::filesystem::create_directory(disk_);
    ASSERT_EQ(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
    ASSERT_EQ(mount("tmpfs", disk_.c_str(), "tmpfs", 0, "size=4m"), 0);
    daemon_.Stop();
    std::filesystem::remove(daemon_.database());
    std::filesystem::create_symlink(disk_ / "wgtune.db", daemon_.database());
    daemon_.Start();
  }

  void TearDown() override {
    daemon_.Stop();
    umount2(disk_.c_str(), MNT_DETACH);
  }

  void FillDisk() { std::ofstream(disk_ / "filler", std::ios::app) << std::string(4 << 20, 'x'); }
  void FreeDisk() { std::filesystem::remove(disk_ / "filler"); }

 private:
  const std::filesystem::path disk_ = daemon_.folder() / "disk";
};

TEST_F(FullDiskTest, RefusesJobsAndServesPinsEvenAfterARestart) {
  const v1::Pin pin = PinAt(Doubling(64), 16);
  for (int start = 0; start < 2; ++start) {
    FillDisk();
    if (start == 1) daemon_.Start();
    EXPECT_THAT(daemon_.Submit(Doubling(128)),
                FailsWith(absl::StatusCode::kResourceExhausted, "disk is full"));
    EXPECT_EQ(LookUp(LookUpOf(64)).pin_id(), pin.id());
    if (start == 0) {
      EXPECT_EQ(daemon_.Stop(), 0);
    }
  }
  FreeDisk();
  EXPECT_THAT(Settled(Doubling(128)), IsDone());
}

TEST_F(FullDiskTest, IsNamedIfItKeepsTheDaemonFromStarting) {
  daemon_.Stop();
  ASSERT_TRUE(
      std::filesystem::remove(std::filesystem::canonical(daemon_.database()).string() + "-shm"));
  FillDisk();
  const Finished refused = RunProgram(
      {ProgramPath("wgtuned"), "--socket", daemon_.socket(), "--db", daemon_.database()});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, testing::HasSubstr("the disk is full"));
  FreeDisk();
  daemon_.Start();
}

TEST_F(FullDiskTest, AJobThatItInterruptsSaysSoAndFinishesOnceThereIsRoom) {
  UniqueFd lock = HoldGpuLock();
  const uint32_t id = Must(daemon_.Submit(Doubling(128, {16}))).id();
  FillDisk();
  lock = UniqueFd();
  grpc::ClientContext context;
  const auto reader = daemon_.stub().Watch(&context, WithId<v1::JobRequest>(id));
  for (v1::Job job; reader->Read(&job);) {
  }
  EXPECT_THAT(reader->Finish().error_message(),
              testing::HasSubstr("stays queued: the disk is full"));
  EXPECT_EQ(LookUp(LookUpOf(64)).source(), v1::LookUpReply::PIN);

  FreeDisk();
  // Another job spares the wait for the next try.
  Must(daemon_.Submit(Doubling(256)));
  EXPECT_THAT(daemon_.Await(id), IsDone());
  EXPECT_EQ(LookUp(LookUpOf(128)).source(), v1::LookUpReply::PIN);
}

}  // namespace
}  // namespace wgtune::e2e
