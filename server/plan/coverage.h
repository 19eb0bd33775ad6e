#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernel/launch/geometry.h"
#include "server/plan/parameters.h"

namespace wgtune::plan {

// How each candidate of a job covers its range: the keys `global`, `groups`, `offset` and
// `guarded`, the module to run, and the baseline's size.
class Coverage {
 public:
  static absl::StatusOr<Coverage> Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                       const v1::Limits& limits, const Parameters& parameters);

  // Its launch is legal.
  const Choice& baseline() const { return baseline_; }
  bool baseline_guessed() const { return baseline_guessed_; }
  // The baseline's invocations; nullopt where the kernel decides its group counts.
  const std::optional<Dims>& range() const { return range_; }
  // Every candidate has that range.
  bool range_is_fixed() const { return range_is_fixed_; }
  const Dims& offset() const { return offset_; }
  // Whether an axis is worth varying where the job does not list it.
  bool Varies(size_t axis) const { return varies_[axis]; }

  // The rule that allows the most sizes.
  const v1::LaunchRule& widest_rule() const { return rewritten_ ? *rewritten_ : original_; }
  // The user's own module wherever it can take the size, else the rewritten one.
  const v1::LaunchRule& RuleFor(const Dims& local) const;
  // Without constants.
  absl::StatusOr<LaunchRequest> RequestOf(ChoiceView choice) const;

 private:
  absl::Status ReadCounts(const v1::JobSpec& spec, const Parameters& parameters);
  bool CountsUse(const Parameters& parameters, size_t slot) const;
  absl::Status ChooseBaseline(const v1::Kernel& kernel, const v1::Limits& limits,
                              const Parameters& parameters);
  void ChooseAxes(const v1::Kernel& kernel, const Parameters& parameters);
  absl::Status CheckBaseline(const v1::Limits& limits) const;

  // Invocations, in units of `unit_`, or else groups.
  std::vector<Count> counts_;
  std::optional<Dims> unit_;
  Dims offset_ = {0, 0, 0};
  bool full_subgroups_ = false;
  v1::LaunchRule original_;
  std::optional<v1::LaunchRule> rewritten_;
  Choice baseline_;
  bool baseline_named_ = false;
  bool baseline_guessed_ = false;
  std::optional<Dims> range_;
  bool range_is_fixed_ = false;
  std::array<bool, 3> varies_ = {};
};

// Why the size of a kernel, or an axis of it, cannot be changed, and what to do about it.
std::string WhyFixed(const v1::Kernel& kernel);

}  // namespace wgtune::plan
