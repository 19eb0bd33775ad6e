#pragma once

#include <absl/status/statusor.h>
#include <wgtune/wgtune.h>

#include <memory>
#include <mutex>
#include <string_view>

#include "client/lib/daemon_link.h"
#include "client/lib/host_kernel.h"
#include "client/lib/launch_cache.h"

namespace wgtune::lib {

// What the kernels of one device share.
struct SharedContext {
  std::shared_ptr<const HostDevice> device;
  std::shared_ptr<DaemonLink> link;
  std::shared_ptr<LaunchCache> cache;
};

// Answers one kernel's problems: from the cache, else from the daemon, else with the baseline.
// Thread-safe.
class Launcher {
 public:
  Launcher(SharedContext context, HostKernel kernel);
  ~Launcher();

  absl::StatusOr<ReadyLaunch::Hold> Acquire(const WgtuneProblem& problem);

 private:
  absl::StatusOr<ReadyLaunch::Hold> Resolve(const WgtuneProblem& problem, std::string_view key);
  // An error is the reason for running the baseline instead.
  absl::StatusOr<ReadyLaunch::Hold> FromDaemon(const WgtuneProblem& problem,
                                               const DaemonLink::Exchange& exchange);
  absl::StatusOr<ReadyLaunch::Hold> FromBaseline(const WgtuneProblem& problem, std::string reason);
  void WakeDriver(const WgtuneProblem& problem) const;
  absl::Status Accept(const WgtuneProblem& problem, v1::LookUpReply& answer) const;
  v1::Recipe RecipeFor(const v1::Launch& launch, const v1::Region& region) const;
  // One for each region; null where it is not alive.
  std::vector<std::shared_ptr<Pipeline>> FindPipelines(const v1::Launch& launch) const;
  absl::StatusOr<ReadyLaunch::Hold> Build(const v1::GetPipelineReply& reply) const;

  const SharedContext context_;
  const HostKernel kernel_;
  const uint64_t id_;
  const DaemonLink::Epoch& epoch_;

  // Held through a miss, so that threads with the same problem ask and build once.
  std::mutex resolving_;
  // The first answer needs a blob for sure. Later ones often find their pipelines alive.
  bool asked_before_ = false;
};

}  // namespace wgtune::lib
