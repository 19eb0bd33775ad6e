#include <csignal>
#include <cstring>

#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

// One Dispatch call.
class DispatchCall {
 public:
  explicit DispatchCall(const Client& client) : stream_(client.stub().Dispatch(&context_)) {}
  ~DispatchCall() { context_.TryCancel(); }

  // The replies to a request, merged, with all that was read.
  absl::StatusOr<v1::DispatchReply> Send(const v1::DispatchRequest& request) {
    stream_->Write(request);
    v1::DispatchReply merged;
    std::string read;
    for (v1::DispatchReply reply; !merged.done(); merged.MergeFrom(reply)) {
      if (!stream_->Read(&reply)) return FromGrpc(stream_->Finish());
      EXPECT_LE(reply.read().data().size(), 1U << 20);
      read += reply.read().data();
    }
    merged.mutable_read()->set_data(read);
    return merged;
  }
  absl::StatusOr<v1::DispatchReply> Send(const std::string& text) {
    return Send(Parse<v1::DispatchRequest>(text));
  }
  v1::DispatchReply Open(const v1::JobSpec& spec) {
    v1::DispatchRequest request;
    *request.mutable_spec() = spec;
    return Must(Send(request));
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::DispatchRequest, v1::DispatchReply>> stream_;
};

std::vector<uint32_t> WordsRead(const v1::DispatchReply& reply) {
  std::vector<uint32_t> words(reply.read().data().size() / sizeof(uint32_t));
  std::memcpy(words.data(), reply.read().data().data(), words.size() * sizeof(uint32_t));
  return words;
}

using DispatchTest = ServiceTest;
using testing::ElementsAre;

TEST_F(DispatchTest, BuffersStayOnTheDeviceBetweenRequests) {
  DispatchCall call(daemon_);
  const v1::DispatchReply opened = call.Open(Doubling(4));
  EXPECT_EQ(opened.buffers_size(), 2);
  EXPECT_EQ(opened.look_up().source(), v1::LookUpReply::BASELINE);
  EXPECT_THAT(WordsRead(Must(call.Send(R"(run: true reads: "dst")"))), ElementsAre(0, 2, 4, 6));

  Must(call.Send(R"(writes { name: "src" offset: 4 data: "\x0a\0\0\0\x0b\0\0\0" })"));
  const v1::DispatchReply ran =
      Must(call.Send(R"(push { key: "n" value { values: "2" } } run: true)"));
  EXPECT_GT(ran.time_us(), 0);
  EXPECT_THAT(WordsRead(Must(call.Send(R"(reads: "dst")"))), ElementsAre(0, 20, 4, 6));
}

TEST_F(DispatchTest, SendsLargeBuffersInParts) {
  constexpr uint32_t kItems = 600'001;
  DispatchCall call(daemon_);
  call.Open(Doubling(kItems));
  const std::vector<uint32_t> words =
      WordsRead(Must(call.Send(R"(run: true reads: ["dst", "src"])")));
  ASSERT_EQ(words.size(), 2 * kItems);
  for (uint32_t index = 0; index < kItems; ++index) {
    ASSERT_EQ(words[index], 2 * index);
    ASSERT_EQ(words[kItems + index], index);
  }
}

TEST_F(DispatchTest, FollowsThePinAndRecordsItsTimings) {
  DispatchCall call(daemon_);
  call.Open(Doubling(100));
  const v1::Pin pin = PinAt(Doubling(100), 64);
  const v1::DispatchReply first = Must(call.Send(R"(run: true reads: "dst")"));
  EXPECT_EQ(first.look_up().pin_id(), pin.id());
  EXPECT_THAT(first.look_up().launch().regions(0).local(), ElementsAre(64, 1, 1));
  EXPECT_EQ(WordsRead(first).back(), 198U);
  const v1::DispatchReply second = Must(call.Send("run: true"));
  EXPECT_FALSE(second.has_look_up());
  EXPECT_THAT(HistoryOf(pin.id()).dispatches_us(),
              ElementsAre(testing::FloatEq(first.time_us()), testing::FloatEq(second.time_us())));

  Must(daemon_.Call(&Stub::Unpin, WithId<v1::PinRequest>(pin.id())));
  EXPECT_THAT(Must(call.Send("run: true")).look_up().launch().regions(0).local(),
              ElementsAre(16, 1, 1));
}

TEST_F(DispatchTest, ClientsShareOnePipelineAndTheirBuffersGoWithThem) {
  PinAt(Doubling(256), 32);
  const uint32_t built = daemon_.Status().pipelines_built();
  {
    DispatchCall calls[] = {DispatchCall(daemon_), DispatchCall(daemon_), DispatchCall(daemon_)};
    for (DispatchCall& call : calls) {
      call.Open(Doubling(256));
      Must(call.Send("run: true"));
    }
    EXPECT_EQ(daemon_.Status().dispatch_streams(), 3U);
    EXPECT_EQ(daemon_.Status().pipelines_built(), built + 1);
    EXPECT_EQ(CacheNamed("pipelines").used(), 1U);
  }
  EXPECT_TRUE(Eventually([&] { return daemon_.Status().dispatch_streams() == 0; }));
}

TEST_F(DispatchTest, AStreamKeepsItsBuffersWhenLavapipesDeviceIsRenewed) {
  PinAt(Doubling(4), 32);
  std::optional<DispatchCall> early(daemon_);
  early->Open(Doubling(4));
  Must(early->Send(R"(writes { name: "src" data: "\x0a\0\0\0" } run: true)"));
  ASSERT_EQ(CacheNamed("pipelines").used(), 1U);

  v1::GetPipelineRequest request;
  *request.mutable_look_up() = LookUpOf(256);
  v1::ConstantValue& bias = *request.mutable_look_up()->mutable_problem()->add_constants();
  bias.set_id(7);
  for (uint32_t bits = 1; bits <= 1000; ++bits) {
    bias.set_bits(bits);
    ASSERT_EQ(Must(daemon_.Call(&Stub::GetPipeline, request)).no_blob_reason(), "");
  }
  EXPECT_EQ(CacheNamed("pipelines").used(), 0U) << "the new device has run nothing yet";

  constexpr char kRunAndRead[] = R"(run: true reads: "dst")";
  DispatchCall late(daemon_);
  late.Open(Doubling(4));
  EXPECT_THAT(WordsRead(Must(early->Send(kRunAndRead))), ElementsAre(20, 2, 4, 6));
  EXPECT_EQ(daemon_.Status().live_pipelines(), 1U);
  early.reset();
  EXPECT_TRUE(Eventually([&] { return daemon_.Status().live_pipelines() == 0; }));
  EXPECT_THAT(WordsRead(Must(late.Send(kRunAndRead))), ElementsAre(0, 2, 4, 6));
  EXPECT_EQ(daemon_.Status().worker_restarts(), 0U);
}

TEST_F(DispatchTest, RunsWhileAJobDoes) {
  const uint32_t id = Must(daemon_.Submit(LongDoubling())).id();
  AwaitMeasurements(id);
  DispatchCall call(daemon_);
  call.Open(Doubling(2));
  EXPECT_THAT(WordsRead(Must(call.Send(R"(run: true reads: "dst")"))), ElementsAre(0, 2));
  EXPECT_EQ(JobOf(id).state(), v1::Job::RUNNING);
}

TEST_F(DispatchTest, NamesWhatIsWrongWithARequest) {
  const auto refused = [](const char* text) {
    return FailsWith(absl::StatusCode::kInvalidArgument, text);
  };
  const auto after_opening = [&](const std::string& text) {
    DispatchCall call(daemon_);
    call.Open(Doubling(4));
    return call.Send(text);
  };
  EXPECT_THAT(DispatchCall(daemon_).Send("run: true"), refused("spec"));
  EXPECT_THAT(after_opening("spec {}"), refused("spec"));
  EXPECT_THAT(after_opening(R"(reads: "dest")"), refused("dest"));
  EXPECT_THAT(after_opening(R"(push { key: "m" value { values: "1" } })"), refused("push.m"));
  EXPECT_THAT(after_opening(R"(writes { name: "src" offset: 15 data: "ab" })"), refused("fit"));
  EXPECT_THAT(after_opening(R"(writes { name: "src" offset: 0xffffffffffffffff data: "ab" })"),
              refused("fit"));
}

TEST_F(DispatchTest, AFirstRunThatLeavesItsBuffersIsRefused) {
  for (const auto& [buffer, verb] : {std::pair("src", "reads"), {"dst", "writes"}}) {
    v1::JobSpec spec = Doubling(64);
    (*spec.mutable_args())[buffer].set_count("60");
    DispatchCall call(daemon_);
    call.Open(spec);
    EXPECT_THAT(call.Send("run: true"),
                FailsWith(absl::StatusCode::kInvalidArgument,
                          fmt::format("{} past the end of `{}`", verb, buffer)));
  }
}

TEST_F(DispatchTest, TheCheckOfTheFirstRunLeavesTheResultOfOneRun) {
  DispatchCall call(daemon_);
  call.Open(daemon_.SpecOf(R"(#version 450
      layout(local_size_x_id = 0) in;
      layout(binding = 0) buffer Sums { uint sums[]; };
      layout(binding = 1) buffer Marks { uint marks[]; };
      void main() {
        sums[gl_GlobalInvocationID.x] += 10;
        atomicAdd(marks[2 * gl_GlobalInvocationID.x], 1);
      })",
                           R"(global: "2"
      args { key: "sums" value { count: "2" fill { iota: true } } }
      args { key: "marks" value { count: "4" access: OUT } })"));
  const std::string run = R"(run: true reads: ["sums", "marks"])";
  EXPECT_THAT(WordsRead(Must(call.Send(R"(writes { name: "marks" offset: 4 data: "\7" })" + run))),
              ElementsAre(10, 11, 1, 7, 1, 0));
  EXPECT_THAT(WordsRead(Must(call.Send(run))), ElementsAre(20, 21, 2, 7, 2, 0));
}

TEST_F(DispatchTest, ADeadWorkerAbortsTheStreamAndANewOneWorks) {
  DispatchCall lost(daemon_);
  lost.Open(Doubling(4));
  const pid_t worker = daemon_.Status().worker_pid();
  kill(worker, SIGKILL);
  ASSERT_TRUE(Eventually([&] { return !IsAlive(worker); }));
  EXPECT_THAT(lost.Send("run: true"), FailsWith(absl::StatusCode::kAborted, "buffers are lost"));
  DispatchCall call(daemon_);
  call.Open(Doubling(2));
  EXPECT_THAT(WordsRead(Must(call.Send(R"(run: true reads: "dst")"))), ElementsAre(0, 2));
}

TEST_F(DispatchTest, PipelinesAndTimingsStayAtTheirLimits) {
  daemon_.Stop();
  daemon_.options().flags = {"--max-dispatch-timings", "10"};
  daemon_.Start();
  const v1::Pin pin = PinAt(Doubling(16), 16);
  DispatchCall pinned(daemon_);
  pinned.Open(Doubling(16));
  for (int run = 0; run < 300; ++run) Must(pinned.Send("run: true"));
  EXPECT_TRUE(Eventually([&] { return HistoryOf(pin.id()).dispatches_us_size() == 10; }));
  EXPECT_EQ(CacheNamed("dispatch timings").used(), 10U);

  const uint64_t limit = CacheNamed("pipelines").limit();
  for (uint64_t bias = 1; bias <= limit + 1; ++bias) {
    v1::JobSpec spec = Doubling(1);
    (*spec.mutable_constants())["bias"] = std::to_string(bias);
    DispatchCall call(daemon_);
    call.Open(spec);
    ASSERT_THAT(WordsRead(Must(call.Send(R"(run: true reads: "dst")"))), ElementsAre(bias));
  }
  EXPECT_EQ(CacheNamed("pipelines").used(), limit);
}

}  // namespace
}  // namespace wgtune::e2e
