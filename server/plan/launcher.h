#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "server/plan/coverage.h"
#include "server/plan/members.h"
#include "wgtune/worker/workload.pb.h"

namespace wgtune::plan {

// What a job's arguments add to each candidate.
struct CandidateInputs {
  struct Update {
    uint32_t memory;
    Assignment assignment;
  };
  // A buffer whose size follows from tuned values, and the largest count that it has room for.
  struct Need {
    Count count;
    int64_t room;
  };

  // The lengths of OpenCL's `__local` arguments.
  std::vector<Specialization> constants;
  // Only values that differ between candidates.
  std::vector<Assignment> push;
  std::vector<Update> updates;
  std::vector<Need> needs;
};

// Turns a candidate into what the worker runs, or says why it is illegal.
class Launcher {
 public:
  Launcher(Parameters parameters, Coverage coverage, v1::Limits limits, CandidateInputs inputs);

  const Parameters& parameters() const { return parameters_; }
  const Coverage& coverage() const { return coverage_; }
  // Every constant that the job sets and does not tune.
  const std::vector<Specialization>& constants() const { return inputs_.constants; }
  // Whether a value other than the size differs between candidates with one subgroup size.
  bool VariesBeyondSize() const;
  // Whether a buffer's size or values differ from the baseline's.
  absl::StatusOr<bool> ChangesBuffers(const Choice& choice) const;

  // Whether VariantOf succeeds, but many times faster.
  bool IsLegal(ChoiceView choice) const;
  absl::StatusOr<worker::Variant> VariantOf(ChoiceView choice) const;

 private:
  absl::Status CheckNeeds(ChoiceView choice) const;

  Parameters parameters_;
  Coverage coverage_;
  v1::Limits limits_;
  CandidateInputs inputs_;
};

v1::ConstantValue ValueOf(const v1::Constant& constant, uint64_t bits);

}  // namespace wgtune::plan
