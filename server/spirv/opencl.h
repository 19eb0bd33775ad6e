#pragma once

#include <absl/status/status.h>

#include <set>

#include "server/spirv/data_flow.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// The offsets in the push constants at which a clspv kernel expects device addresses.
std::set<uint32_t> ClspvAddressOffsets(const EntryPoint& entry);

// Completes a kernel, whose resources and constants are set, with what clspv's reflection says of
// its arguments. InvalidArgument, naming the feature, if it needs more from an OpenCL runtime.
absl::Status ApplyClspvReflection(const EntryPoint& entry, const DataFlow& flow,
                                  v1::Kernel& kernel);

}  // namespace wgtune::spirv
