#include <SQLiteCpp/Database.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>

#include <csignal>

#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;

class LifecycleTest : public ServiceTest {
 protected:
  Finished RunSecondDaemon(const std::string& socket, const std::string& database) {
    return RunProgram({ProgramPath("wgtuned"), "--socket", socket, "--db", database},
                      {.environment = daemon_.ClientEnvironment()});
  }

  // The daemon must refuse its database with `advice`, and leave the file as it is.
  void ExpectDatabaseRefused(const std::string& advice) {
    const std::string before = ReadFile(daemon_.database());
    const Finished refused = RunSecondDaemon(daemon_.socket(), daemon_.database());
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr(advice));
    EXPECT_TRUE(ReadFile(daemon_.database()) == before);
  }

  // Sends one message of a service whose .proto is not ours, and returns the first reply.
  std::string RawCall(const char* method, const std::string& request) {
    const grpc::Slice slice(request);
    const grpc::ByteBuffer sent(&slice, 1);
    grpc::ByteBuffer received;
    grpc::ClientContext context;
    const grpc::Status status = grpc::internal::BlockingUnaryCall(
        daemon_.channel().get(), {method, grpc::internal::RpcMethod::NORMAL_RPC}, &context, sent,
        &received);
    grpc::Slice reply;
    if (!status.ok() || !received.DumpToSingleSlice(&reply).ok()) return status.error_message();
    return {reply.begin(), reply.end()};
  }
};

TEST_F(LifecycleTest, ServesHealthAndReflection) {
  // HealthCheckResponse { status: SERVING }, and ServerReflectionRequest { list_services: "*" }.
  EXPECT_EQ(RawCall("/grpc.health.v1.Health/Check", ""), "\x08\x01");
  EXPECT_THAT(RawCall("/grpc.health.v1.Health/Check", "\x0a\x05other"), HasSubstr("service is"));
  EXPECT_THAT(
      RawCall("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", "\x3a\x01*"),
      HasSubstr("wgtune.v1.Tuner"));
}

TEST_F(LifecycleTest, ASecondDaemonLeavesTheFirstAlone) {
  const Finished same_socket = RunSecondDaemon(daemon_.socket(), daemon_.folder() / "other.db");
  EXPECT_EQ(same_socket.status, 1);
  EXPECT_THAT(same_socket.err, HasSubstr("already running"));

  std::filesystem::create_symlink(daemon_.database(), daemon_.folder() / "link.db");
  const Finished same_database =
      RunSecondDaemon(daemon_.folder() / "other.sock", daemon_.folder() / "link.db");
  EXPECT_EQ(same_database.status, 1);
  EXPECT_THAT(same_database.err, HasSubstr("another wgtuned is using"));
  EXPECT_FALSE(std::filesystem::exists(daemon_.folder() / "other.sock"));

  ASSERT_TRUE(daemon_.Connect(daemon_.socket()).ok());
  EXPECT_EQ(daemon_.Status().pid(), static_cast<uint32_t>(daemon_.process().pid()));
}

TEST_F(LifecycleTest, NeverReplacesAFileWithItsSocket) {
  const auto notes = daemon_.folder().Write("notes.txt", "precious");
  EXPECT_THAT(RunSecondDaemon(notes, daemon_.folder() / "other.db").err, HasSubstr("not a socket"));
  EXPECT_EQ(ReadFile(notes), "precious");
}

TEST_F(LifecycleTest, ItsFilesAreTheUsersAlone) {
  using std::filesystem::perms;
  for (const std::string& path : {daemon_.socket().string(), daemon_.database().string(),
                                  daemon_.database().string() + "-wal"}) {
    EXPECT_EQ(std::filesystem::status(path).permissions() & (perms::group_all | perms::others_all),
              perms::none)
        << path;
  }
}

TEST_F(LifecycleTest, RefusesAnotherUserEvenIfTheSocketIsOpenToAll) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  std::filesystem::permissions(daemon_.folder().path(), std::filesystem::perms::all);
  std::filesystem::permissions(daemon_.socket(), std::filesystem::perms::all);
  Client stranger;
  ASSERT_EQ(seteuid(65534), 0);
  const absl::Status connected = stranger.Connect(daemon_.socket());
  ASSERT_EQ(seteuid(0), 0);
  ASSERT_TRUE(connected.ok()) << connected;
  EXPECT_THAT(stranger.Call(&Stub::GetStatus, {}), FailsWith(absl::StatusCode::kUnavailable, ""));
  // The daemon hangs up before it logs why.
  EXPECT_TRUE(Eventually([&] { return daemon_.Log().find("of user 65534") != std::string::npos; }));
}

TEST_F(LifecycleTest, StopsThoughAClientHasStoppedReading) {
  v1::DownloadRequest request;
  request.set_sha256(daemon_.Upload(std::string(16 << 20, 'x')));
  grpc::ClientContext context;
  const auto reader = daemon_.stub().Download(&context, request);
  v1::Chunk chunk;
  ASSERT_TRUE(reader->Read(&chunk));
  // Time for the daemon to fill the socket.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  daemon_.process().Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return !daemon_.process().Running(); }));
  EXPECT_EQ(daemon_.Stop(), 0);
  daemon_.Start();
  EXPECT_EQ(CacheNamed("uploads").used(), 16U << 20);
}

TEST_F(LifecycleTest, NoWorkerOutlivesTheDaemon) {
  const pid_t worker = daemon_.Status().worker_pid();
  ASSERT_TRUE(IsAlive(worker));
  kill(worker, SIGSTOP);
  daemon_.Kill();
  EXPECT_TRUE(Eventually([&] { return !IsAlive(worker); }));
}

TEST_F(LifecycleTest, RefusesANewerDatabase) {
  daemon_.Status();
  daemon_.Stop();
  SQLite::Database(daemon_.database(), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 999");
  ExpectDatabaseRefused("newer wgtune");
}

TEST_F(LifecycleTest, RefusesADamagedOrForeignDatabase) {
  PinAt(Doubling(64), 16);
  daemon_.Stop();
  std::string damaged = ReadFile(daemon_.database());
  std::fill_n(damaged.begin() + 4096, 8192, '\xff');
  daemon_.folder().Write("wgtune.db", damaged);
  ExpectDatabaseRefused("is damaged");

  daemon_.folder().Write("wgtune.db", std::string(5000, 't'));
  ExpectDatabaseRefused("is damaged");

  std::filesystem::remove(daemon_.database());
  SQLite::Database(daemon_.database(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE recipes (name)");
  ExpectDatabaseRefused("another program's");
}

TEST_F(LifecycleTest, WithNoDeviceItLivesSaysWhyAndKeepsItsJobs) {
  const v1::JobSpec spec = LongDoubling();
  const v1::Pin pin = PinAt(Doubling(64), 16);
  const uint32_t id = Must(daemon_.Submit(spec)).id();
  daemon_.options().environment = NoVulkanDevice();
  daemon_.Restart();

  const auto no_device = FailsWith(absl::StatusCode::kFailedPrecondition, "Vulkan");
  EXPECT_THAT(daemon_.Submit(spec), no_device);
  EXPECT_THAT(daemon_.Call(&Stub::ListDevices, {}), no_device);
  EXPECT_THAT(daemon_.Status().device_error(), HasSubstr("Vulkan"));
  EXPECT_THAT([&] { daemon_.Await(id); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("stays queued")));
  v1::LookUpRequest request = LookUpOf(64);
  EXPECT_THAT(LookUp(request).reason(), HasSubstr("Vulkan"));
  *request.mutable_device() = pin.device();
  EXPECT_EQ(LookUp(request).source(), v1::LookUpReply::PIN);

  daemon_.options().environment = {};
  daemon_.Restart();
  EXPECT_EQ(AwaitMeasurements(id).state(), v1::Job::RUNNING);
}

TEST(IdleExitTest, UsesTheUsersPathsAndExitsOnlyOnceClientsAndJobsAreGone) {
  const TempFolder home;
  Process daemon({ProgramPath("wgtuned"), "--idle-exit", "3"},
                 {.environment = With(HomeIn(home.path()), ValidatedLavapipe())});
  uint32_t id = 0;
  {
    Client client;
    ASSERT_TRUE(Eventually([&] { return client.Connect(home / "wgtune/wgtune.sock").ok(); }));
    EXPECT_EQ(client.Status().database(), home / "state/wgtune/wgtune.db");
    std::this_thread::sleep_for(std::chrono::seconds(4));
    id = Must(client.Submit(client.SpecOf(kDoubling, R"(
        global: "4096" baseline { local: "16" } push { key: "n" value { values: "4096" } })")))
             .id();
  }
  const Finished finished = daemon.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr(fmt::format("job {} is ", id)));
  EXPECT_FALSE(std::filesystem::exists(home / "wgtune/wgtune.sock"));
}

}  // namespace
}  // namespace wgtune::e2e
