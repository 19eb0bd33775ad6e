#pragma once

#include <absl/status/status.h>

#include "kernel/launch/module_index.h"

namespace wgtune::spirv {

// Checks a module against SPIR-V's and Vulkan's rules, allowing all that some device feature
// allows. A module that the validator cannot read, because it declares an extension or a version
// that is newer than the validator, passes.
absl::Status Validate(const Module& module);

}  // namespace wgtune::spirv
