#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/device/compile_pool.h"
#include "server/device/logical_device.h"
#include "server/device/workspace.h"
#include "wgtune/worker/worker.pb.h"

namespace wgtune::device {

// The variants of one session, compiled in the background. Destroying it drops them all.
class Variants {
 public:
  // `program` is on `device`. `pool` must outlive it.
  Variants(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const Program> program,
           CompilePool& pool);
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;
  ~Variants();

  void Add(const worker::Variant& variant);
  void Drop(uint32_t id);

  // The variants that have finished since the last call. With `wait`, waits a while for one.
  worker::CompileReply Report(bool wait);

  // Waits until the variant is compiled. It stays valid until it is dropped.
  absl::StatusOr<const Runnable*> Await(uint32_t id);

 private:
  // Shared with the pool's tasks, which may outlive this.
  struct Shared;

  std::shared_ptr<Shared> shared_;
  CompilePool& pool_;
  // On a CPU device compiling would disturb the timings, so nothing is reported until all is
  // compiled.
  bool quiet_;
};

}  // namespace wgtune::device
