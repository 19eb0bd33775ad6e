#pragma once

#include "client/layer/device.h"

namespace wgtune::layer {

// Builds the pipelines of the substitutions that apply to one of the program's. This cannot wait
// for a dispatch, by when the program may have destroyed the layout. A build that fails is left
// out.
std::vector<Substitute> BuildSubstitutes(const Device& device,
                                         const VkComputePipelineCreateInfo& info,
                                         const PipelineFacts& facts);

}  // namespace wgtune::layer
