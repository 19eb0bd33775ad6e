#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "storage/connection.h"
#include "wgtune/v1/tuner.pb.h"

// A caller states a problem with whatever constants it has; a pin states it without defaults and
// without the constants that it tunes. These bridge the two.
namespace wgtune::service {

// The problem with three axes, the entry's name, and only constants that the module has: in order,
// of the right size, and other than their defaults.
absl::StatusOr<v1::Problem> Normalized(const v1::Problem& problem, const v1::Kernel& kernel);

struct Match {
  // The pin of the problem, which need not be servable.
  std::optional<v1::Pin> pin;
  // Unless the pin is servable: each form that the problem may have in a pin, best first.
  std::vector<v1::Problem> readings;
};

// `problem` is Normalized.
Match MatchProblem(storage::Connection& db, const v1::Problem& problem, const v1::Kernel& kernel,
                   const v1::DeviceKey& device);

// Whether a pin that was found for a reading sets all that the reading left out of `problem`.
bool SetsTheRest(const v1::Pin& pin, const v1::Problem& problem);

}  // namespace wgtune::service
