#pragma once

#include <absl/status/status.h>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// InvalidArgument unless all that clspv's reflection places in a kernel's push constants and
// buffers lies within them. No validator checks this, and planning and the worker rely on it.
absl::Status CheckPlacement(const v1::Kernel& kernel);

}  // namespace wgtune::spirv
