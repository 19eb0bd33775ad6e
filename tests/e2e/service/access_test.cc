#include <grpcpp/generic/generic_stub.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>

#include "kernel/digest/sha256.h"
#include "kernel/endpoint/channel.h"
#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr gid_t kTunersGroup = 61000;
constexpr uid_t kFirstMember = 61001;
constexpr uid_t kSecondMember = 61002;
constexpr uid_t kGuest = 61003;

template <typename Reply>
absl::StatusOr<std::vector<Reply>> ReadToEnd(std::unique_ptr<grpc::ClientReader<Reply>> reader) {
  std::vector<Reply> replies;
  for (Reply reply; reader->Read(&reply);) replies.push_back(reply);
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return replies;
}

class AccessTest : public ServiceTest {
 protected:
  AccessTest() : ServiceTest({.flags = {"--group", std::to_string(kTunersGroup)}}) {}

  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
    std::filesystem::permissions(daemon_.folder().path(), std::filesystem::perms::others_exec,
                                 std::filesystem::perm_options::add);
  }

  // A child that has become the user connects a socket that it shares with the test.
  Client As(uid_t uid, gid_t gid, const std::vector<gid_t>& groups = {}) {
    UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    sockaddr_un address = {.sun_family = AF_UNIX};
    daemon_.socket().string().copy(address.sun_path, sizeof(address.sun_path) - 1);
    const pid_t child = _Fork();
    if (child == 0) {
      const bool failed =
          syscall(SYS_setgroups, groups.size(), groups.data()) != 0 ||
          syscall(SYS_setgid, gid) != 0 || syscall(SYS_setuid, uid) != 0 ||
          connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0;
      _exit(failed ? 1 : 0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    if (status != 0) throw std::runtime_error("cannot connect as another user");
    Client client;
    client.Attach(endpoint::ChannelOver(std::move(fd)));
    return client;
  }

  Client FirstMember() { return As(kFirstMember, kFirstMember, {7, kTunersGroup}); }
  Client SecondMember() { return As(kSecondMember, kTunersGroup); }
  Client Guest() { return As(kGuest, kGuest, {7}); }

  // A job that `owner` may submit, on an input that only they have uploaded.
  v1::JobSpec PrivateJob(const Client& owner) {
    owner.Upload(CompileGlsl(kDoubling));
    v1::JobSpec spec = Doubling(secret_.size() / sizeof(uint32_t), {16});
    v1::Data& data = *(*spec.mutable_args())["src"].mutable_fill()->mutable_data();
    data.set_sha256(owner.Upload(secret_));
    data.set_bytes(secret_.size());
    return spec;
  }

  static auto Download(const Client& client, const std::string& sha256) {
    grpc::ClientContext context;
    return ReadToEnd(
        client.stub().Download(&context, Parse<v1::DownloadRequest>("sha256: '" + sha256 + "'")));
  }

  static auto ExportAll(const Client& client) {
    grpc::ClientContext context;
    return ReadToEnd(client.stub().Export(&context, {}));
  }

  const std::string secret_ = std::string(256, '\x11');
};

absl::StatusCode CodeOfEmptyCall(const Client& client, const std::string& method) {
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const grpc::Slice nothing;
  grpc::ByteBuffer reply;
  grpc::Status status;
  const auto call = grpc::GenericStub(client.channel())
                        .PrepareUnaryCall(&context, "/wgtune.v1.Tuner/" + method,
                                          grpc::ByteBuffer(&nothing, 1), &queue);
  call->StartCall();
  call->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  EXPECT_TRUE(queue.Next(&tag, &ok));
  return FromGrpc(status).code();
}

TEST_F(AccessTest, AGuestMayLookUpAndNothingElse) {
  const Client guest = Guest();
  grpc::ClientContext context;
  const auto changes = guest.stub().WatchPins(&context, {});
  v1::PinChange change;
  ASSERT_TRUE(changes->Read(&change));
  PinAt(Doubling(256), 32);
  ASSERT_TRUE(changes->Read(&change));
  EXPECT_EQ(change.module_sha256(), "");
  context.TryCancel();

  v1::GetPipelineRequest request;
  *request.mutable_look_up() = LookUpOf(256);
  EXPECT_EQ(Must(guest.Call(&Stub::LookUp, request.look_up())).source(), v1::LookUpReply::PIN);
  EXPECT_EQ(Must(guest.Call(&Stub::GetPipeline, request)).look_up().source(), v1::LookUpReply::PIN);

  const auto& service = *v1::Chunk::descriptor()->file()->FindServiceByName("Tuner");
  for (int index = 0; index < service.method_count(); ++index) {
    const std::string& name = service.method(index)->name();
    if (name == "LookUp" || name == "GetPipeline" || name == "WatchPins") continue;
    EXPECT_EQ(CodeOfEmptyCall(guest, name), absl::StatusCode::kPermissionDenied) << name;
  }

  // Misses are tuned in turn, so the guest's would have come before root's.
  for (const uint32_t n : {512, 1024}) {
    v1::LookUpRequest miss = LookUpOf(n);
    miss.set_tune_on_miss(true);
    Must((n == 512 ? guest : daemon_).Call(&Stub::LookUp, miss));
  }
  const auto newest = [&] { return Must(daemon_.Call(&Stub::ListJobs, {})).jobs(); };
  ASSERT_TRUE(Eventually([&] { return newest()[0].global(0) == 1024; }));
  EXPECT_EQ(newest()[1].global(0), 256U);
}

TEST_F(AccessTest, AGuestAtTheLimitOfStreamsLeavesOthersTheirs) {
  constexpr int kStreamsPerConnection = 16;
  std::deque<Client> connections;
  OpenStreams<v1::PinChange> streams;
  const auto watch = [&](const Client& client) {
    return streams.Add(client, &Stub::WatchPins, v1::WatchPinsRequest());
  };
  for (int count = 0; count < 2048; ++count) {
    if (count % kStreamsPerConnection == 0) connections.push_back(Guest());
    ASSERT_EQ(watch(connections.back()), "");
  }
  EXPECT_THAT(watch(connections.emplace_back(Guest())), HasSubstr("2048 WatchPins streams"));
  const Client& other = connections.emplace_back(As(kGuest + 1, kGuest + 1));
  EXPECT_EQ(watch(other), "");
  EXPECT_TRUE(other.Call(&Stub::LookUp, LookUpOf(256)).ok());
}

TEST_F(AccessTest, AReusedDescriptorNeverLendsItsCredentials) {
  const std::string sha256 = FirstMember().Upload(secret_);
  for (int round = 0; round < 20; ++round) {
    EXPECT_TRUE(Download(FirstMember(), sha256).ok());
    EXPECT_THAT(Download(SecondMember(), sha256), FailsWith(absl::StatusCode::kNotFound, ""));
    EXPECT_THAT(Download(Guest(), sha256), FailsWith(absl::StatusCode::kPermissionDenied, "group"));
  }
}

TEST_F(AccessTest, KnowingTheHashOfAnInputGivesNoUseOfIt) {
  const Client owner = FirstMember();
  const v1::JobSpec spec = PrivateJob(owner);
  v1::Job job = owner.Tune(spec);
  while (job.state() == v1::Job::INCONCLUSIVE) job = owner.Tune(spec);
  ASSERT_THAT(job, IsDone());
  daemon_.Restart();
  EXPECT_EQ(JobOf(job.id()).owner(), kFirstMember);

  const Client other = SecondMember();
  const std::string named = "'" + Sha256(secret_) + "'";
  const auto absent = FailsWith(absl::StatusCode::kNotFound, "has no upload");
  EXPECT_THAT(other.Submit(spec), absent);
  EXPECT_THAT(other.Call(&Stub::Inspect, Parse<v1::InspectRequest>("module_sha256:" + named)),
              absent);
  const auto missing = Parse<v1::FindMissingRequest>("sha256:" + named);
  EXPECT_EQ(Must(other.Call(&Stub::FindMissing, missing)).sha256_size(), 1);
  const auto look_up = Parse<v1::LookUpRequest>("problem { module_sha256:" + named + "}");
  EXPECT_THAT(Must(Guest().Call(&Stub::LookUp, look_up)).reason(), HasSubstr("never seen"));
  const auto denied = FailsWith(absl::StatusCode::kPermissionDenied, "another user uploaded");
  EXPECT_THAT(ExportAll(other), denied);
  EXPECT_THAT(other.Call(&Stub::Explain,
                         Parse<v1::ExplainRequest>(fmt::format("pin_id: {}", job.pin_id()))),
              denied);

  grpc::ClientContext dispatching;
  const auto stream = other.stub().Dispatch(&dispatching);
  v1::DispatchRequest run;
  *run.mutable_spec() = spec;
  stream->WriteLast(run, {});
  EXPECT_EQ(stream->Finish().error_code(), grpc::NOT_FOUND);

  grpc::ClientContext importing;
  v1::ImportReply imported;
  const auto writer = other.stub().Import(&importing, &imported);
  for (const v1::ExportRecord& record : Must(ExportAll(daemon_))) {
    if (!record.has_upload()) writer->Write(record);
  }
  writer->WritesDone();
  ASSERT_TRUE(writer->Finish().ok());
  EXPECT_THAT(imported.jobs(0).error(), HasSubstr("has no upload"));

  EXPECT_TRUE(ExportAll(FirstMember()).ok());
  other.Upload(secret_);
  EXPECT_TRUE(other.Submit(spec).ok());
}

TEST_F(AccessTest, AMismatchIsQuotedOnlyToTheOwner) {
  const Client owner = FirstMember();
  v1::JobSpec spec = PrivateJob(owner);
  *(*spec.mutable_args())["dst"].mutable_expect() = spec.args().at("src").fill().data();
  const v1::Job failed = owner.Tune(spec);
  const std::string value = std::to_string(0x11111111);
  ASSERT_THAT(failed.error(), HasSubstr(value));
  EXPECT_EQ(JobOf(failed.id()).error(), failed.error());

  const Client other = SecondMember();
  const auto id = WithId<v1::JobRequest>(failed.id());
  for (const v1::Job& seen :
       {Must(other.Call(&Stub::GetJob, id)), other.Await(failed.id()),
        Must(other.Call(&Stub::Cancel, id)), Must(other.Call(&Stub::ListJobs, {})).jobs(0)}) {
    EXPECT_THAT(seen.error(), HasSubstr("withheld"));
    EXPECT_THAT(seen.DebugString(), Not(HasSubstr(value)));
    EXPECT_THAT(seen.DebugString(), Not(HasSubstr(Sha256(secret_))));
  }
}

TEST_F(AccessTest, EachUsersKernelsRunInAWorkerOfTheirOwn) {
  const pid_t daemons_worker = daemon_.Status().worker_pid();
  // A stopped worker would hold up whatever was sent to it. The store has the reflection by then.
  Must(daemon_.Call(&Stub::Inspect, Parse<v1::InspectRequest>(fmt::format(
                                        "module_sha256: '{}'", Doubling(1).module_sha256()))));
  kill(daemons_worker, SIGSTOP);
  std::set<pid_t> workers = {daemons_worker};
  for (const uid_t uid : {kFirstMember, kSecondMember}) {
    const Client member = As(uid, kTunersGroup);
    EXPECT_EQ(member.Tune(PrivateJob(member), /*force=*/true).error(), "");
    EXPECT_TRUE(workers.insert(NewestWorker(daemon_)).second);
  }
  kill(daemons_worker, SIGCONT);
  EXPECT_GE(daemon_.Status().pipelines_built(), 2U);
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

}  // namespace
}  // namespace wgtune::e2e
