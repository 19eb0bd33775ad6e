#pragma once

#include <absl/status/status.h>

#include "server/spirv/data_flow.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// Sets a kernel's resources, push and push_bytes. With `list_unused`, they include the module's
// variables that the entry point never names.
absl::Status DescribeResources(const EntryPoint& entry, const DataFlow& flow, bool list_unused,
                               v1::Kernel& kernel);

}  // namespace wgtune::spirv
