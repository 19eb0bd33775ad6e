#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <string>
#include <vector>

#include "kernel/endpoint/unique_fd.h"
#include "tests/e2e/harness/daemon.h"

namespace wgtune::e2e {

// dst[i] = 2 * src[i] + bias for i < n, with the size in constant 0 and `bias` in constant 7.
inline constexpr char kDoubling[] = R"(#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 7) const uint bias = 0;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) writeonly buffer Dst { uint dst[]; };
layout(push_constant) uniform Push { uint n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) dst[i] = 2 * src[i] + bias;
})";

MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << arg.status();
  return arg.status().code() == code && MessageOf(arg.status()).find(text) != std::string::npos;
}

MATCHER(IsDone, "") {
  *result_listener << v1::Job::State_Name(arg.state()) << " " << arg.error();
  return arg.state() == v1::Job::DONE;
}

template <typename Request>
Request WithId(uint32_t id) {
  Request request;
  request.set_id(id);
  return request;
}

// Streams that are left open.
template <typename Reply>
class OpenStreams {
 public:
  ~OpenStreams() { Clear(); }

  // Reads the first reply of a new one. Returns the daemon's error, or nothing.
  template <typename Method, typename Request>
  std::string Add(const Client& client, Method method, const Request& request) {
    Stream& stream = streams_.emplace_back();
    stream.reader = (client.stub().*method)(&stream.context, request);
    Reply first;
    return stream.reader->Read(&first) ? "" : stream.reader->Finish().error_message();
  }

  void Clear() {
    for (Stream& stream : streams_) stream.context.TryCancel();
    streams_.clear();
  }

 private:
  struct Stream {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReader<Reply>> reader;
  };

  std::deque<Stream> streams_;
};

// A daemon, and jobs on kDoubling.
class ServiceTest : public testing::Test {
 protected:
  explicit ServiceTest(DaemonOptions options = {}) : daemon_(std::move(options)) {}

  // A job over `n` items with a baseline of 16, whose space is the sizes given.
  v1::JobSpec Doubling(int64_t n, const std::vector<int>& sizes = {16, 32});
  // One with a round for every few of hundreds of sizes, so that it can be caught running.
  v1::JobSpec LongDoubling(int count = 400);

  // Tunes until timings settle, which on a busy machine they may not at once.
  v1::Job Settled(const v1::SubmitRequest& request);
  v1::Job Settled(const v1::JobSpec& spec);
  // Makes `local` the pin whatever the timings, as the baseline and only candidate of its job.
  v1::Pin PinAt(v1::JobSpec spec, int local);
  // Returns once the job has measured something and is still running.
  v1::Job AwaitMeasurements(uint32_t job_id);

  // No job can end while this is open.
  UniqueFd HoldGpuLock();

  v1::LookUpRequest LookUpOf(uint32_t n);
  v1::LookUpReply LookUp(const v1::LookUpRequest& request);
  v1::Job JobOf(uint32_t id);
  v1::GetPinReply HistoryOf(uint32_t pin_id);
  std::vector<v1::PinEvent::Kind> EventsOf(uint32_t pin_id);
  v1::DaemonStatus::Cache CacheNamed(const std::string& name);

  Daemon daemon_;

 private:
  const std::string& Module();

  std::string module_sha256_;
};

// The pid of the latest worker that the log shows to have opened a device.
pid_t NewestWorker(const Daemon& daemon);

// Whether a process exists and has not exited.
bool IsAlive(pid_t pid);

}  // namespace wgtune::e2e
