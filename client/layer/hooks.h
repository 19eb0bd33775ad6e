#pragma once

#include <string_view>
#include <vector>

#include "client/layer/next.h"

namespace wgtune::layer {

// A function that the layer hands out in place of the next one of that name.
struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

// The hook for the function of the same name, whose signature it checks.
#define WGTUNE_HOOK(name) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##name{name}) }

// For every mission.
std::vector<Hook> PipelineHooks();
std::vector<Hook> CommandHooks();

// Only for capturing.
std::vector<Hook> ResourceHooks();
std::vector<Hook> DescriptorHooks();
std::vector<Hook> BindingHooks();
std::vector<Hook> WaitHooks();

}  // namespace wgtune::layer
