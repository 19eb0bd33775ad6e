#include "server/device/session.h"

#include "kernel/status/errors.h"
#include "server/device/driver_figures.h"
#include "server/device/follow.h"

namespace wgtune::device {

Session::Session(std::shared_ptr<LogicalDevice> device, CompilePool& pool,
                 std::shared_ptr<const Program> program, worker::Workload workload)
    : device_(std::move(device)),
      engine_(device_->engine()),
      program_(std::move(program)),
      workload_(std::move(workload)),
      variants_(device_, program_, pool) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const std::shared_ptr<LogicalDevice>& device,
                                                       CompilePool& pool,
                                                       const worker::OpenRequest& request) {
  const worker::Workload& workload = request.workload();
  if (workload.options().protected_access()) {
    return BadInput("options.protected_access: protected memory cannot be read back or timed");
  }
  ASSIGN_OR_RETURN(
      std::shared_ptr<const Program> program,
      Program::Make(device->gpu(), workload.kernel(), request.modules(), workload.options(),
                    ReflectedLayout(workload.kernel(), workload.bindings()), request.trusted()));
  RETURN_IF_ERROR(Workspace::CheckSupported(device->gpu(), workload));
  std::unique_ptr<Session> session(new Session(device, pool, std::move(program), workload));
  for (const worker::Variant& variant : request.variants()) session->variants_.Add(variant);
  return session;
}

Session::~Session() {
  if (examiner_) engine_.clocks.Rest();
}

absl::Status Session::Supply(const worker::SupplyRequest& request) {
  std::string& content = uploads_[request.sha256()];
  if (request.offset() != content.size()) return absl::InternalError("an upload came out of order");
  content += request.data();
  return absl::OkStatus();
}

absl::Status Session::Load() {
  if (workspace_) return absl::OkStatus();
  for (const worker::Memory& memory : workload_.memories()) {
    const std::string& contents = memory.contents().sha256();
    const std::string& expected = memory.expect_sha256();
    if (!contents.empty() &&
        (!uploads_.contains(contents) || uploads_[contents].size() > memory.bytes())) {
      return BadInput("args.{}.fill: the data is missing, or longer than {} bytes", memory.name(),
                      memory.bytes());
    }
    if (uploads_.contains(expected) && uploads_[expected].size() != memory.bytes()) {
      return BadInput("args.{}.expect: the data is not {} bytes long", memory.name(),
                      memory.bytes());
    }
  }
  workspace_.emplace(engine_, program_->layout(), workload_, uploads_);
  return absl::OkStatus();
}

worker::CompileReply Session::Compile(const worker::CompileRequest& request) {
  for (const worker::Variant& variant : request.add()) variants_.Add(variant);
  for (const uint32_t id : request.drop()) variants_.Drop(id);
  return variants_.Report(request.wait());
}

absl::StatusOr<worker::ReferenceReply> Session::MakeReference(uint32_t id) {
  // The GPU wakes and the memories are made while the baseline compiles.
  engine_.clocks.StartRaising();
  RETURN_IF_ERROR(Load());
  examiner_.emplace(engine_, *workspace_, Output::Start::kPoisoned);
  ASSIGN_OR_RETURN(const Runnable* baseline, Within("baseline", variants_.Await(id)));
  return examiner_->MakeReference(*baseline, std::exchange(uploads_, {}));
}

absl::StatusOr<worker::MeasureReply> Session::Measure(const worker::MeasureRequest& request) {
  if (!examiner_) return absl::InternalError("there is no reference yet");
  std::vector<const Runnable*> runnables;
  for (const worker::Trial& trial : request.trials()) {
    ASSIGN_OR_RETURN(runnables.emplace_back(), variants_.Await(trial.id()));
  }
  return examiner_->Measure(request, runnables);
}

absl::StatusOr<worker::Blob> Session::GetBlob(uint32_t id) {
  ASSIGN_OR_RETURN(const Runnable* runnable, variants_.Await(id));
  worker::Blob blob;
  blob.set_data(runnable->pipelines->Blob());
  *blob.mutable_layout() = program_->layout().description();
  return blob;
}

absl::StatusOr<worker::FollowReply> Session::Follow(const worker::FollowRequest& request) {
  if (!examiner_) return absl::InternalError("there is no reference yet");
  std::vector<const Runnable*> runnables;
  std::vector<v1::Launch> launches;
  for (const uint32_t id : request.ids()) {
    ASSIGN_OR_RETURN(runnables.emplace_back(), variants_.Await(id));
    launches.push_back(runnables.back()->variant.launch());
  }
  worker::FollowReply reply;
  reply.set_compute_units(ComputeUnitsOf(engine_.gpu.adapter()));
  for (v1::DispatchTimeline& timeline :
       FollowLaunches(engine_, *workspace_, *examiner_, runnables, request.runs())) {
    *reply.add_paths()->mutable_timeline() = std::move(timeline);
  }
  // Opening and closing a device runs work of the driver's own, which would disturb a timing.
  const Batch turn(engine_.queue);
  ASSIGN_OR_RETURN(const auto figures, DriverFiguresOf(*program_, launches));
  for (int i = 0; i < reply.paths_size(); ++i)
    *reply.mutable_paths(i)->mutable_driver() = figures[i];
  return reply;
}

absl::StatusOr<Memory*> Session::MemoryHolding(uint32_t index, uint64_t offset, uint64_t size) {
  Memory& memory = workspace_->memories().at(index);
  const uint64_t bytes = memory.spec().bytes();
  if (offset <= bytes && size <= bytes - offset) return &memory;
  return BadInput("`{}` has {} bytes, so it has no {} bytes at offset {}", memory.spec().name(),
                  bytes, size, offset);
}

absl::StatusOr<worker::RunReply> Session::Run(const worker::RunRequest& request) {
  RETURN_IF_ERROR(Load());
  uploads_.clear();
  Runnable runnable{request.variant(), nullptr};
  const bool first_run = request.has_variant() && !std::exchange(has_run_, true);
  if (first_run) {
    RETURN_IF_ERROR(Within("baseline", program_->CheckSharedIndices(request.variant().launch())));
  }
  if (request.has_variant()) {
    ASSIGN_OR_RETURN(runnable.pipelines,
                     device_->shared().Get(*program_, request.variant().launch(), request.blob()));
  }
  for (const v1::Patch& patch : request.push()) workspace_->Push(patch);

  // Declared first, so that its buffers are freed after the GPU's lock is given up.
  std::optional<Examiner> bounds;
  if (first_run) bounds.emplace(engine_, *workspace_, Output::Start::kAsFilled);
  Batch batch(engine_.queue);
  for (const worker::RunRequest::Write& write : request.writes()) {
    ASSIGN_OR_RETURN(Memory * memory,
                     MemoryHolding(write.memory(), write.offset(), write.data().size()));
    batch.Write(memory->buffer(), write.offset(), write.data());
    batch.Barrier();
    memory->Publish(batch);
  }
  if (request.has_variant()) {
    if (bounds) {
      RETURN_IF_ERROR(bounds->RunWithinBounds(batch, runnable));
    } else {
      workspace_->Launch(batch, runnable);
    }
    for (const Memory& memory : workspace_->memories()) {
      if (memory.written()) memory.Collect(batch);
    }
  }
  worker::RunReply reply;
  if (const worker::RunRequest::Read& read = request.read(); read.size() != 0) {
    ASSIGN_OR_RETURN(Memory * memory, MemoryHolding(read.memory(), read.offset(), read.size()));
    reply.set_data(batch.Read(memory->buffer(), read.offset(), read.size()));
  } else {
    batch.Flush();
  }
  if (request.has_variant()) reply.set_time_us(batch.times_us().back());
  return reply;
}

}  // namespace wgtune::device
