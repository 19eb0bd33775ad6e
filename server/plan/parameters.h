#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/launch/dims.h"
#include "server/plan/number.h"
#include "wgtune/v1/device.pb.h"
#include "wgtune/v1/job.pb.h"

namespace wgtune::plan {

// A candidate as expressions see it. The first slots are its parameters: local_x, local_y, local_z,
// the required subgroup size and each tuned constant. The rest follow from them.
using Choice = absl::InlinedVector<int64_t, 24>;
using ChoiceView = std::span<const int64_t>;

inline constexpr size_t kSubgroupSlot = 3;
inline constexpr size_t kFirstConstantSlot = 4;

// A specialization constant that is not tuned, though its value may follow from what is.
struct Specialization {
  v1::Constant constant;
  Number value;
};

// What a job tunes and what it fixes: its sizes, constants, space and baseline, checked against the
// kernel. A constant that sets an axis of the size is just another name for that axis.
class Parameters {
 public:
  struct Parameter {
    // Of a tuned constant: its key in the job, and what it is.
    std::string key;
    v1::Constant constant;
    // What the job lists, distinct and ascending; empty if it lists nothing.
    std::vector<int64_t> listed;
    // Always set, but for an axis of the size that the job does not name.
    std::optional<int64_t> baseline;
  };

  static absl::StatusOr<Parameters> Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                         const v1::Limits& limits);

  // By slot.
  const std::vector<Parameter>& all() const { return all_; }
  // The whole shapes that the job lists, distinct and in its order.
  const std::vector<Dims>& shapes() const { return shapes_; }
  const std::vector<Specialization>& fixed() const { return fixed_; }
  // For expressions that are evaluated for each candidate, and for those that cannot be.
  const Names& names() const { return names_; }
  const Names& fixed_names() const { return fixed_names_; }

  // Whether the job tunes or fixes a constant that is not an axis of the size.
  bool Sets(uint32_t id) const;
  // The parameter whose value a variable of names() follows.
  size_t SourceOf(size_t variable) const;
  bool Uses(const Expression& expression, size_t slot) const;

  // Sets the slots that follow from the parameters. `choice` has a slot for every variable.
  void Derive(Choice& choice) const;
  // A size, with the baseline's values for all else.
  Choice WithSize(const Dims& local) const;
  // A tuned constant that the candidate leaves out has the baseline's value.
  absl::StatusOr<Choice> ChoiceOf(const v1::Candidate& candidate) const;
  v1::Candidate CandidateOf(ChoiceView choice) const;

 private:
  friend class ParameterReader;

  std::vector<Parameter> all_;
  std::vector<Dims> shapes_;
  std::vector<Specialization> fixed_;
  // For each variable after the parameters, the one that it follows.
  std::vector<size_t> sources_;
  Names names_;
  Names fixed_names_;
  uint32_t default_subgroup_ = 0;
};

inline Dims LocalOf(ChoiceView choice) { return ToDims(choice.first(3)); }

}  // namespace wgtune::plan
