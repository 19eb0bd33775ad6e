#include "server/device/device_worker.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>

#include <future>

#include "server/device/adapters.h"
#include "server/device/session.h"
#include "server/device/vulkan_status.h"

namespace wgtune::device {

class DeviceWorker::State {
 public:
  explicit State(uint32_t device)
      : found_(std::async(std::launch::async, [this, device] { return Find(device); })) {
    opening_ = std::jthread([this] { Wake().IgnoreError(); });
  }

  absl::Status Wake() {
    return Catching([this]() -> absl::Status {
      ASSIGN_OR_RETURN(const auto device, DeviceFor({}));
      device->engine().clocks.StartRaising();
      return absl::OkStatus();
    });
  }

  // Does not wait for the device to open, which takes much longer than finding it.
  absl::StatusOr<const Adapters*> adapters() {
    RETURN_IF_ERROR(found_.get());
    return &*adapters_;
  }

  // Robustness is a property of a VkDevice, so there is one for each choice that has been used.
  absl::StatusOr<std::shared_ptr<LogicalDevice>> DeviceFor(const v1::Options& options) {
    RETURN_IF_ERROR(found_.get());
    // Declared before the lock, so that it is closed outside it.
    std::shared_ptr<LogicalDevice> worn;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<LogicalDevice>& device = devices_[options.robustness()];
    if (!device || device->worn()) {
      worn = std::exchange(device, std::make_shared<LogicalDevice>(
                                       adapters_->selected(), options.robustness(), *gpu_lock_));
    }
    return device;
  }

  uint64_t Add(std::shared_ptr<Session> session) {
    const std::lock_guard lock(mutex_);
    sessions_[++last_session_] = std::move(session);
    return last_session_;
  }

  void Remove(uint64_t id) {
    std::unique_lock lock(mutex_);
    const auto removed = sessions_.extract(id);
    lock.unlock();
  }

  // A call that is under way keeps its session alive, even if the caller gives up and closes it.
  template <typename Reply, typename Call>
  absl::StatusOr<Reply> In(uint64_t id, const Call& call) {
    std::unique_lock lock(mutex_);
    const auto found = sessions_.find(id);
    if (found == sessions_.end()) return Error(absl::StatusCode::kNotFound, "no session {}", id);
    const std::shared_ptr<Session> session = found->second;
    callers_[id] = std::this_thread::get_id();
    lock.unlock();
    const absl::Cleanup leave = [&] {
      const std::scoped_lock leaving(mutex_);
      callers_.erase(id);
    };
    return Catching([&]() -> absl::StatusOr<Reply> { return call(*session); });
  }

  void DescribeUse(worker::DescribeReply& reply) {
    const std::scoped_lock lock(mutex_);
    for (const auto& device : devices_) {
      if (!device) continue;
      reply.set_shared_pipelines(std::max(reply.shared_pipelines(), device->shared().size()));
    }
    for (const auto& [id, thread] : callers_) {
      if (gpu_lock_->HoldsUp(thread)) reply.add_waiting_sessions(id);
    }
  }

  CompilePool& pool() { return pool_; }

 private:
  absl::Status Find(uint32_t device) {
    return Catching([&]() -> absl::Status {
      ASSIGN_OR_RETURN(adapters_, Adapters::Find(device));
      using Ids = vk::PhysicalDeviceIDProperties;
      const Ids ids =
          adapters_->selected().getProperties2<vk::PhysicalDeviceProperties2, Ids>().get<Ids>();
      gpu_lock_.emplace(fmt::format("{:02x}", fmt::join(ids.deviceUUID, "")));
      return absl::OkStatus();
    });
  }

  std::optional<Adapters> adapters_;
  std::optional<GpuLock> gpu_lock_;
  CompilePool pool_;
  std::mutex mutex_;
  std::array<std::shared_ptr<LogicalDevice>, 2> devices_;
  std::map<uint64_t, std::shared_ptr<Session>> sessions_;
  // The thread in each session that has a call under way.
  std::map<uint64_t, std::thread::id> callers_;
  uint64_t last_session_ = 0;
  std::shared_future<absl::Status> found_;
  std::jthread opening_;
};

DeviceWorker::DeviceWorker(uint32_t device) : state_(std::make_unique<State>(device)) {}

DeviceWorker::~DeviceWorker() = default;

absl::StatusOr<worker::DescribeReply> DeviceWorker::Describe(const worker::Empty& /*request*/) {
  ASSIGN_OR_RETURN(const Adapters* adapters, state_->adapters());
  worker::DescribeReply reply;
  reply.mutable_devices()->Add(adapters->descriptions().begin(), adapters->descriptions().end());
  reply.set_pipelines_built(Pipelines::built());
  reply.set_live_pipelines(Pipelines::alive());
  reply.set_shared_pipeline_limit(SharedPipelines::kLimit);
  state_->DescribeUse(reply);
  return reply;
}

absl::StatusOr<worker::Empty> DeviceWorker::Wake(const worker::Empty& /*request*/) {
  RETURN_IF_ERROR(state_->Wake());
  return worker::Empty();
}

absl::StatusOr<worker::Blob> DeviceWorker::BuildBlob(const worker::BuildBlobRequest& request) {
  return Catching([&]() -> absl::StatusOr<worker::Blob> {
    ASSIGN_OR_RETURN(const auto device, state_->DeviceFor(request.options()));
    worker::Blob blob;
    *blob.mutable_layout() =
        request.has_layout() ? request.layout() : ReflectedLayout(request.kernel());
    Program::Modules modules;
    modules[request.launch().module_sha256()] = request.module();
    ASSIGN_OR_RETURN(const auto program, Program::Make(device->gpu(), request.kernel(), modules,
                                                       request.options(), blob.layout()));
    ASSIGN_OR_RETURN(const auto pipelines, program->Build(request.launch()));
    blob.set_data(pipelines->Blob());
    return blob;
  });
}

absl::StatusOr<worker::Session> DeviceWorker::Open(const worker::OpenRequest& request) {
  return Catching([&]() -> absl::StatusOr<worker::Session> {
    ASSIGN_OR_RETURN(const auto device, state_->DeviceFor(request.workload().options()));
    ASSIGN_OR_RETURN(auto opened, Session::Open(device, state_->pool(), request));
    worker::Session session;
    session.set_id(state_->Add(std::move(opened)));
    return session;
  });
}

absl::StatusOr<worker::Empty> DeviceWorker::Supply(const worker::SupplyRequest& request) {
  return state_->In<worker::Empty>(request.session(),
                                   [&](Session& session) -> absl::StatusOr<worker::Empty> {
                                     RETURN_IF_ERROR(session.Supply(request));
                                     return worker::Empty();
                                   });
}

absl::StatusOr<worker::Empty> DeviceWorker::Close(const worker::Session& request) {
  state_->Remove(request.id());
  return worker::Empty();
}

absl::StatusOr<worker::CompileReply> DeviceWorker::Compile(const worker::CompileRequest& request) {
  return state_->In<worker::CompileReply>(
      request.session(), [&](Session& session) { return session.Compile(request); });
}

absl::StatusOr<worker::ReferenceReply> DeviceWorker::MakeReference(
    const worker::VariantRequest& request) {
  return state_->In<worker::ReferenceReply>(
      request.session(), [&](Session& session) { return session.MakeReference(request.id()); });
}

absl::StatusOr<worker::MeasureReply> DeviceWorker::Measure(const worker::MeasureRequest& request) {
  return state_->In<worker::MeasureReply>(
      request.session(), [&](Session& session) { return session.Measure(request); });
}

absl::StatusOr<worker::Blob> DeviceWorker::GetBlob(const worker::VariantRequest& request) {
  return state_->In<worker::Blob>(request.session(),
                                  [&](Session& session) { return session.GetBlob(request.id()); });
}

absl::StatusOr<worker::FollowReply> DeviceWorker::Follow(const worker::FollowRequest& request) {
  return state_->In<worker::FollowReply>(request.session(),
                                         [&](Session& session) { return session.Follow(request); });
}

absl::StatusOr<worker::RunReply> DeviceWorker::Run(const worker::RunRequest& request) {
  return state_->In<worker::RunReply>(request.session(),
                                      [&](Session& session) { return session.Run(request); });
}

}  // namespace wgtune::device
