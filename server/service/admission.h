#pragma once

#include <memory>

#include "server/service/job_queue.h"
#include "server/service/kernel_catalog.h"
#include "server/service/supervisor.h"

namespace wgtune::service {

// Checks requests and turns them into jobs. Thread-safe.
class Admission {
 public:
  Admission(storage::Store& store, Supervisor& supervisor, KernelCatalog& kernels, JobQueue& queue)
      : store_(store), supervisor_(supervisor), kernels_(kernels), queue_(queue) {}

  // A spec checked against its kernel, its uploads and a device.
  absl::StatusOr<plan::Plan> PlanOf(const v1::JobSpec& spec, const v1::Device& device);
  // The same for a request to tune.
  absl::StatusOr<std::shared_ptr<const PreparedJob>> Prepare(const v1::SubmitRequest& request,
                                                             const v1::Device& device);

  // Returns a new job, without its spec, or the stored answer to the same request. The job is
  // running by the time that the caller syncs the store, which it must before it acknowledges it.
  // The daemon's own requests join an unfinished job that is the same, and a retry gets the job of
  // its first try, in whatever state it is.
  absl::StatusOr<v1::Job> Admit(const v1::SubmitRequest& request, storage::Origin origin,
                                uint32_t owner);
  // Stores a job that has failed with `error` without being run.
  absl::StatusOr<v1::Job> Reject(const v1::SubmitRequest& request, storage::Origin origin,
                                 uint32_t owner, const absl::Status& error);

 private:
  storage::Store& store_;
  Supervisor& supervisor_;
  KernelCatalog& kernels_;
  JobQueue& queue_;
};

}  // namespace wgtune::service
