#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>
#include <string>
#include <vector>

#include "client/layer/capture/used_bindings.h"
#include "client/layer/exchange/messages.h"

namespace wgtune::layer {

// What runs in place of a dispatch of `groups`.
struct Substitute {
  Triple groups;
  // Destroys the pipeline with its last owner.
  std::shared_ptr<const VkPipeline> pipeline;
  Triple new_groups;
};

// A compute pipeline of the program.
struct Pipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  std::vector<Substitute> substitutes;

  // The rest serves capturing. Equal pipelines share their facts.
  std::shared_ptr<const PipelineFacts> facts;
  // What the layer does not understand in its create-info; else empty.
  std::string obstacle;
  UsedBindings used;
};

}  // namespace wgtune::layer
