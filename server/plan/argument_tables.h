#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <utility>
#include <vector>

#include "server/plan/argument.h"
#include "server/plan/argument_names.h"

namespace wgtune::plan {

// The tables under a job's `args`, matched with the kernel. Each has only keys that apply to it.
struct ArgumentTables {
  // For each resource, one for each of its descriptors, even where the job says nothing.
  std::vector<std::vector<Argument>> resources;
  // OpenCL's scalars and `__local` arguments, for which Argument::resource is unused.
  std::vector<std::pair<Target, Argument>> others;
};

absl::StatusOr<ArgumentTables> MatchArguments(const v1::JobSpec& spec,
                                              const ArgumentContext& context);

}  // namespace wgtune::plan
