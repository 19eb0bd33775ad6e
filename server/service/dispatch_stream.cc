#include "server/service/dispatch_stream.h"

#include "kernel/launch/candidate.h"
#include "server/service/privacy.h"
#include "server/service/worker_session.h"

namespace wgtune::service {
namespace {

constexpr uint64_t kReadPartBytes = 1 << 20;

using DispatchWriter = grpc::ServerReaderWriter<v1::DispatchReply, v1::DispatchRequest>;

// One client's buffers, and the pin that runs on them.
class Dispatcher {
 public:
  Dispatcher(Parts& parts, plan::Plan plan, const v1::Device& device,
             std::unique_ptr<WorkerSession> session)
      : parts_(parts),
        plan_(std::move(plan)),
        device_(device.key()),
        // A CPU device needs the core itself.
        poll_(device.type() == v1::Device::CPU ? absl::ZeroDuration() : absl::Milliseconds(1)),
        session_(std::move(session)) {}

  // A request that reads at most one part costs one call of the worker.
  absl::Status Serve(v1::DispatchRequest& request, DispatchWriter& stream) {
    v1::DispatchReply reply;
    if (!generation_) {
      for (auto& buffer : plan_.Buffers()) *reply.add_buffers() = std::move(buffer);
    }
    RETURN_IF_ERROR(FollowPin(reply));
    ASSIGN_OR_RETURN(worker::RunRequest run, RunRequestOf(request));
    ASSIGN_OR_RETURN(const std::vector<NamedRead> reads, ReadsOf(request));
    size_t next = 0;
    do {
      if (next < reads.size()) *run.mutable_read() = reads[next].part;
      ASSIGN_OR_RETURN(worker::RunReply ran, session_->Run(std::exchange(run, {}), poll_));
      if (next == 0 && request.run()) time_us_ = ran.time_us();
      if (request.run()) reply.set_time_us(time_us_);
      if (next == 0 && request.run() && look_up_.source() == v1::LookUpReply::PIN) {
        parts_.dispatch_log.Record({look_up_.pin_id(), time_us_});
      }
      if (next < reads.size()) {
        reply.mutable_read()->set_name(*reads[next].name);
        reply.mutable_read()->set_offset(reads[next].part.offset());
        reply.mutable_read()->set_data(std::move(*ran.mutable_data()));
      }
      reply.set_done(++next >= reads.size());
      if (!stream.Write(std::exchange(reply, {}))) return absl::CancelledError();
    } while (next < reads.size());
    return absl::OkStatus();
  }

 private:
  struct NamedRead {
    const std::string* name;
    worker::RunRequest::Read part;
  };

  // Looks the pin up again if any has changed, and tells the client if this one has.
  absl::Status FollowPin(v1::DispatchReply& reply) {
    const uint64_t generation = parts_.feed.generation();
    if (generation_ == generation) return absl::OkStatus();
    v1::LookUpRequest request;
    *request.mutable_problem() = plan_.problem();
    *request.mutable_device() = device_;
    *request.mutable_guarded() = plan_.spec().guarded();
    *request.mutable_baseline_local() = plan_.baseline().local();
    request.set_adapts_buffers(true);
    ASSIGN_OR_RETURN(Answer answer, parts_.finder.Find(request));

    // The job's own plan makes the launch, since its push constants may depend on the candidate.
    auto variant = plan_.VariantOf(answer.choice.value_or(plan_.baseline()));
    if (!variant.ok()) {
      answer.reply.set_source(v1::LookUpReply::BASELINE);
      answer.reply.set_reason(fmt::format("pin {} does not suit this job: {}",
                                          answer.reply.pin_id(), MessageOf(variant.status())));
      answer.reply.clear_pin_id();
      variant = plan_.VariantOf(plan_.baseline());
    }
    ASSIGN_OR_RETURN(variant_, std::move(variant));
    *answer.reply.mutable_launch() = variant_.launch();
    if (!generation_ || answer.reply.SerializeAsString() != look_up_.SerializeAsString()) {
      *reply.mutable_look_up() = look_up_ = std::move(answer.reply);
      blob_due_ = true;
    }
    generation_ = generation;
    return absl::OkStatus();
  }

  absl::StatusOr<worker::RunRequest> RunRequestOf(v1::DispatchRequest& request) {
    worker::RunRequest run;
    for (v1::BufferPart& part : *request.mutable_writes()) {
      ASSIGN_OR_RETURN(const uint32_t memory, Within("writes", plan_.MemoryNamed(part.name())));
      const uint64_t bytes = plan_.workload().memories(memory).bytes();
      if (part.offset() > bytes || part.data().size() > bytes - part.offset()) {
        return BadInput("writes: {} bytes at offset {} do not fit `{}`, which has {}",
                        part.data().size(), part.offset(), part.name(), bytes);
      }
      worker::RunRequest::Write& write = *run.add_writes();
      write.set_memory(memory);
      write.set_offset(part.offset());
      write.set_data(std::move(*part.mutable_data()));
    }
    if (!request.push().empty()) {
      ASSIGN_OR_RETURN(const std::vector<v1::Patch> patches, plan_.PushPatches(request.push()));
      run.mutable_push()->Assign(patches.begin(), patches.end());
    }
    if (!request.run()) return run;
    *run.mutable_variant() = variant_;
    if (std::exchange(blob_due_, false)) {
      const v1::Problem& problem = plan_.problem();
      ASSIGN_OR_RETURN(auto blob,
                       parts_.blobs.Find({storage::PipelinesKey(variant_.launch(), problem.entry(),
                                                                problem.options(), device_)}));
      if (blob) run.set_blob(std::move(blob->data));
    }
    return run;
  }

  absl::StatusOr<std::vector<NamedRead>> ReadsOf(const v1::DispatchRequest& request) const {
    std::vector<NamedRead> reads;
    for (const std::string& name : request.reads()) {
      ASSIGN_OR_RETURN(const uint32_t memory, Within("reads", plan_.MemoryNamed(name)));
      const uint64_t bytes = plan_.workload().memories(memory).bytes();
      for (uint64_t offset = 0; offset < bytes; offset += kReadPartBytes) {
        worker::RunRequest::Read& part = reads.emplace_back(NamedRead{&name}).part;
        part.set_memory(memory);
        part.set_offset(offset);
        part.set_size(std::min(kReadPartBytes, bytes - offset));
      }
    }
    return reads;
  }

  Parts& parts_;
  const plan::Plan plan_;
  const v1::DeviceKey device_;
  const absl::Duration poll_;
  const std::unique_ptr<WorkerSession> session_;
  std::optional<uint64_t> generation_;
  v1::LookUpReply look_up_;
  worker::Variant variant_;
  bool blob_due_ = false;
  double time_us_ = 0;
};

// Unavailable would tell a client that the daemon itself has gone.
absl::Status AsSeenByClient(const absl::Status& status) {
  if (!absl::IsUnavailable(status)) return status;
  return Error(absl::StatusCode::kAborted, "{}, and this stream's buffers are lost; open another",
               MessageOf(status));
}

absl::Status ServeRequests(Parts& parts, const Caller& caller, DispatchWriter& stream) {
  v1::DispatchRequest request;
  if (!stream.Read(&request)) return absl::OkStatus();
  if (!request.has_spec()) return BadInput("spec: the first request of a stream must have it");
  RETURN_IF_ERROR(parts.store.Read(CheckOwnInputs, caller, request.spec()));
  ASSIGN_OR_RETURN(const ReadyWorker worker, parts.workers.Ready(request.device(), caller.uid));
  const v1::Device& device = worker.devices->selected;
  ASSIGN_OR_RETURN(const plan::Plan plan, parts.admission.PlanOf(request.spec(), device));
  ASSIGN_OR_RETURN(auto session, WorkerSession::Open(worker.process, parts.store, plan));
  Dispatcher dispatcher(parts, plan, device, std::move(session));
  RETURN_IF_ERROR(dispatcher.Serve(request, stream));
  while (stream.Read(&request)) {
    if (request.has_spec()) return BadInput("spec: only the first request of a stream may have it");
    RETURN_IF_ERROR(dispatcher.Serve(request, stream));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ServeDispatch(Parts& parts, const Caller& caller, DispatchWriter& stream) {
  const absl::Status status = AsSeenByClient(parts.dispatch_streams.Serve(
      caller.uid, [&] { return ServeRequests(parts, caller, stream); }));
  // The client has its results, even if a full disk loses their timings.
  parts.dispatch_log.Flush().IgnoreError();
  return status;
}

}  // namespace wgtune::service
