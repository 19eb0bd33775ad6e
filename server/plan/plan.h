#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/launch/dims.h"
#include "server/plan/space.h"
#include "wgtune/v1/device.pb.h"
#include "wgtune/v1/job.pb.h"
#include "wgtune/v1/pin.pb.h"
#include "wgtune/v1/tuner.pb.h"
#include "wgtune/worker/workload.pb.h"

namespace wgtune::plan {

// A job, checked against its kernel and device and resolved into what to run. Immutable, cheap to
// copy and thread-safe.
class Plan {
 public:
  // A job at fault is InvalidArgument, with a message that starts with the key's path in the job
  // file. A kernel with nothing to tune is no error here, since it can still be run.
  static absl::StatusOr<Plan> Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                   const v1::Limits& limits);

  const v1::JobSpec& spec() const;
  const v1::Limits& limits() const;
  const worker::Workload& workload() const;
  const v1::Problem& problem() const;
  const Space& space() const;
  // Always legal.
  const v1::Candidate& baseline() const;
  bool baseline_guessed() const;
  // What was assumed, for Job.notes.
  const std::vector<std::string>& notes() const;

  // InvalidArgument, saying what prevents it and what to change, if the size is fixed and the job
  // tunes nothing else.
  absl::Status CheckTunable() const;

  // How to run a candidate, which need not be in the space; the id is left 0. The error of an
  // illegal one is its Candidate.reason.
  absl::StatusOr<worker::Variant> VariantOf(const v1::Candidate& candidate) const;
  // The invocations that a legal candidate must run; nullopt where the job gives group counts.
  absl::StatusOr<std::optional<Dims>> RangeOf(const v1::Candidate& candidate) const;

  // A pin of a legal candidate, with all that the plan knows: name, local, subgroup, constants,
  // problem, rule, both launches, tuned_ids and transferable.
  absl::StatusOr<v1::Pin> PinOf(const v1::Candidate& candidate) const;

  // For Dispatch: the index in workload().memories of an argument, by any name that a job may use;
  // a description of each memory; and the patches that set push constants.
  absl::StatusOr<uint32_t> MemoryNamed(const std::string& name) const;
  std::vector<v1::DispatchReply::Buffer> Buffers() const;
  absl::StatusOr<std::vector<v1::Patch>> PushPatches(
      const google::protobuf::Map<std::string, v1::Values>& push) const;

 private:
  struct Parts;

  std::shared_ptr<const Parts> parts_;
};

}  // namespace wgtune::plan
