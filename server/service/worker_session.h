#pragma once

#include <memory>

#include "server/plan/plan.h"
#include "server/service/worker_process.h"
#include "server/tuning/bench.h"
#include "storage/store.h"

namespace wgtune::service {

// A plan's buffers and pipelines in a worker, which are freed with this object.
class WorkerSession final : public tuning::Bench {
 public:
  enum class First { kCompileBaseline, kNothing };

  // Does what is `first`, and then supplies the plan's inputs.
  static absl::StatusOr<std::unique_ptr<WorkerSession>> Open(std::shared_ptr<WorkerProcess> process,
                                                             storage::Store& store,
                                                             const plan::Plan& plan,
                                                             First first = First::kNothing);
  ~WorkerSession() override;

  // Variants that drivers have compiled for all sessions so far, whichever worker had them.
  static uint64_t compiles();

  WorkerProcess& process() { return *process_; }
  // The deadline of the calls that follow, where it is shorter than the worker's own.
  void set_patience(absl::Duration patience) { patience_ = patience; }

  absl::StatusOr<worker::CompileReply> Compile(worker::CompileRequest request) override;
  absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id) override;
  absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request) override;
  absl::StatusOr<worker::Blob> GetBlob(uint32_t id) override;
  absl::StatusOr<worker::FollowReply> Follow(worker::FollowRequest request);
  absl::StatusOr<worker::RunReply> Run(worker::RunRequest request, absl::Duration poll);

 private:
  WorkerSession(std::shared_ptr<WorkerProcess> process, worker::Session session);

  template <typename Method, typename Request>
  auto Call(Method method, Request& request) {
    request.set_session(session_.id());
    return process_->Call(method, request, session_.id(), patience_);
  }

  absl::Status Supply(storage::Store& store, const std::string& sha256);

  const std::shared_ptr<WorkerProcess> process_;
  const worker::Session session_;
  absl::Duration patience_ = absl::InfiniteDuration();
};

}  // namespace wgtune::service
