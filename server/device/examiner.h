#pragma once

#include <absl/status/statusor.h>

#include <cmath>
#include <deque>
#include <random>
#include <set>
#include <span>

#include "server/device/output.h"
#include "server/device/workspace.h"
#include "wgtune/worker/worker.pb.h"

namespace wgtune::device {

// Times variants on a workspace, and checks their output against the baseline's.
class Examiner {
 public:
  // `engine` and `workspace` must outlive it.
  Examiner(Engine& engine, Workspace& workspace, Output::Start start);

  // Call first. InvalidArgument if the baseline leaves its buffers, and FailedPrecondition if
  // comparing with its output would prove nothing.
  absl::StatusOr<worker::ReferenceReply> MakeReference(const Runnable& baseline,
                                                       const Uploads& uploads);

  // `runnables` has one entry for each trial of the request.
  absl::StatusOr<worker::MeasureReply> Measure(const worker::MeasureRequest& request,
                                               std::span<const Runnable* const> runnables);

  // For outputs that start as filled: leaves in them the result of one run, and the run's time
  // last in `batch`. InvalidArgument if that run leaves its buffers.
  absl::Status RunWithinBounds(Batch& batch, const Runnable& runnable);

  // Records what gives the next run, an unchecked one, the same start as all others.
  void Restore(Batch& batch);

 private:
  void Run(Batch& batch, const Runnable& runnable, bool checked,
           std::optional<Dims> slice = std::nullopt);
  // A check takes one slot for each output, from `first_slot` on.
  void Judge(Batch& batch, uint32_t first_slot) const;
  // How a check failed; empty if it passed.
  std::string Verdict(std::span<const Findings> findings) const;
  // Runs and checks one variant at once, and returns the verdict.
  std::string Check(Batch& batch, const Runnable& runnable);
  // Runs a variant, makes its output the reference, and returns what it wrote to each output.
  // InvalidArgument if it writes past one.
  absl::StatusOr<std::vector<Findings>> Adopt(Batch& batch, const Runnable& runnable);

  absl::Status CheckProvesSomething(std::span<const Findings> survey,
                                    const worker::Variant& baseline) const;
  // Runs the adopted variant again, with other guard bands. That shows a read past a buffer
  // (InvalidArgument) and a race (FailedPrecondition).
  absl::Status CheckRepeats(Batch& batch, const Runnable& runnable);

  Engine& engine_;
  Workspace& workspace_;
  std::deque<Output> outputs_;
  std::set<uint32_t> primed_;
  std::minstd_rand shuffler_;
  // Over the whole range, by any variant.
  float shortest_us_ = INFINITY;
};

}  // namespace wgtune::device
