#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <initializer_list>

// Reading the pNext chain of a create-info.
namespace wgtune::layer {

// The first structure of that type in a chain, or null.
template <typename Structure>
const Structure* FindInChain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Structure*>(link);
}

// The first structure of any other type, or null.
inline const VkBaseInStructure* FindStranger(const void* chain,
                                             std::initializer_list<VkStructureType> known) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && std::ranges::count(known, link->sType) != 0) link = link->pNext;
  return link;
}

}  // namespace wgtune::layer
