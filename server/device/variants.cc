#include "server/device/variants.h"

#include <chrono>

#include "server/device/vulkan_status.h"

namespace wgtune::device {

struct Variants::Shared {
  struct Slot {
    Runnable runnable;
    // Unset while it is compiling.
    std::optional<absl::Status> status;
  };

  void Compile(const worker::Variant& variant, uint32_t thread);

  std::shared_ptr<LogicalDevice> device;
  std::shared_ptr<const Program> program;
  std::mutex mutex;
  std::condition_variable finished;
  std::map<uint32_t, Slot> slots;
  uint32_t compiling = 0;
  worker::CompileReply unreported;
};

void Variants::Shared::Compile(const worker::Variant& variant, uint32_t thread) {
  // Declared before the lock, so that a dropped variant's pipelines are destroyed outside it.
  absl::StatusOr<std::shared_ptr<const Pipelines>> pipelines;
  std::unique_lock lock(mutex);
  if (slots.contains(variant.id())) {
    lock.unlock();
    const auto start = std::chrono::steady_clock::now();
    pipelines = Catching([&]() -> decltype(pipelines) {
      RETURN_IF_ERROR(program->CheckSharedIndices(variant.launch()));
      return program->Build(variant.launch());
    });
    const std::chrono::duration<float, std::milli> took = std::chrono::steady_clock::now() - start;
    lock.lock();
    if (const auto slot = slots.find(variant.id()); slot != slots.end()) {
      slot->second = {{variant, pipelines.value_or(nullptr)}, pipelines.status()};
      worker::CompileReply::Result& result = *unreported.add_results();
      result.set_id(variant.id());
      result.set_compile_ms(took.count());
      result.set_start_ns(std::chrono::nanoseconds(start.time_since_epoch()).count());
      result.set_thread(thread);
      result.set_error(MessageOf(pipelines.status()));
      result.set_illegal(absl::IsInvalidArgument(pipelines.status()));
    }
  }
  --compiling;
  finished.notify_all();
}

Variants::Variants(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const Program> program,
                   CompilePool& pool)
    : shared_(std::make_shared<Shared>()), pool_(pool), quiet_(program->gpu().is_cpu()) {
  shared_->device = std::move(device);
  shared_->program = std::move(program);
}

Variants::~Variants() {
  std::map<uint32_t, Shared::Slot> dropped;
  const std::lock_guard lock(shared_->mutex);
  dropped.swap(shared_->slots);
}

void Variants::Add(const worker::Variant& variant) {
  {
    const std::lock_guard lock(shared_->mutex);
    if (!shared_->slots.try_emplace(variant.id()).second) return;
    ++shared_->compiling;
  }
  pool_.Add([shared = shared_, variant](uint32_t thread) { shared->Compile(variant, thread); });
}

void Variants::Drop(uint32_t id) {
  std::unique_lock lock(shared_->mutex);
  const auto dropped = shared_->slots.extract(id);
  lock.unlock();
}

worker::CompileReply Variants::Report(bool wait) {
  // Short enough for a cancel to feel immediate.
  constexpr std::chrono::milliseconds kLongestWait(100);
  std::unique_lock lock(shared_->mutex);
  const auto reportable = [&] {
    return shared_->compiling == 0 || (!quiet_ && !shared_->unreported.results().empty());
  };
  if (wait || quiet_) shared_->finished.wait_for(lock, kLongestWait, reportable);
  return reportable() ? std::exchange(shared_->unreported, {}) : worker::CompileReply();
}

absl::StatusOr<const Runnable*> Variants::Await(uint32_t id) {
  std::unique_lock lock(shared_->mutex);
  const auto found = shared_->slots.find(id);
  if (found == shared_->slots.end()) return Error(absl::StatusCode::kInternal, "no variant {}", id);
  const Shared::Slot& slot = found->second;
  shared_->finished.wait(lock, [&] { return slot.status.has_value(); });
  // Another variant's compile may hang, for which this one must not be blamed.
  constexpr std::chrono::seconds kLongestHush(2);
  if (quiet_)
    shared_->finished.wait_for(lock, kLongestHush, [&] { return shared_->compiling == 0; });
  RETURN_IF_ERROR(*slot.status);
  return &slot.runnable;
}

}  // namespace wgtune::device
