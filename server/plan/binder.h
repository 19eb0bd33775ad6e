#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "server/plan/argument.h"

namespace wgtune::plan {

struct BoundArguments {
  // Has memories, bindings, pointers and push.
  worker::Workload workload;
  // For each resource, the memory of each descriptor; none for a sampler.
  std::vector<std::vector<uint32_t>> memories;
};

// Gives every resource and argument of the kernel its memory or value, from a job's `args` and
// `push`.
absl::StatusOr<BoundArguments> BindArguments(const v1::JobSpec& spec,
                                             const ArgumentContext& context);

// The push constants that a job may set.
Members PushMembers(const v1::Kernel& kernel);

}  // namespace wgtune::plan
