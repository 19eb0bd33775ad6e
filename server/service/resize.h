#pragma once

#include <absl/functional/function_ref.h>

#include "server/plan/plan.h"

namespace wgtune::service {

// The job that tunes `wanted`, made from `stored` by changing its sizes. InvalidArgument, with the
// reason, unless that gives exactly the wanted problem with buffers that can be trusted to fit it.
absl::StatusOr<v1::JobSpec> Resize(
    const v1::JobSpec& stored, const v1::Problem& wanted,
    absl::FunctionRef<absl::StatusOr<plan::Plan>(const v1::JobSpec&)> plan_of);

}  // namespace wgtune::service
