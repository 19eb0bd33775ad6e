#include "client/cli/job/job_words.h"

#include <absl/strings/str_join.h>
#include <absl/time/time.h>

#include "kernel/status/errors.h"

namespace wgtune::cli {

absl::Status SetGuarded(const std::vector<std::string>& words, v1::JobSpec& spec) {
  spec.clear_guarded();
  if (words == std::vector<std::string>{"false"}) return absl::OkStatus();
  const bool all = words == std::vector<std::string>{"true"};
  spec.mutable_guarded()->Resize(3, all);
  if (all) return absl::OkStatus();
  for (const std::string& axis : words) {
    if (axis != "x" && axis != "y" && axis != "z") {
      return BadInput("expected true, false or the axes x, y and z, found \"{}\"", axis);
    }
    spec.set_guarded(axis[0] - 'x', true);
  }
  return absl::OkStatus();
}

absl::Status SetBudget(const std::vector<std::string>& words, v1::JobSpec& spec) {
  const std::string text = absl::StrJoin(words, ",");
  absl::Duration budget;
  if (!absl::ParseDuration(text, &budget) || budget < absl::Milliseconds(1) ||
      budget > absl::Hours(1000)) {
    return BadInput(
        "expected a time from 1ms to 1000h with its unit, such as \"30s\" or \"2m\", found \"{}\"",
        text);
  }
  spec.set_budget_ms(absl::ToInt64Milliseconds(budget));
  return absl::OkStatus();
}

}  // namespace wgtune::cli
