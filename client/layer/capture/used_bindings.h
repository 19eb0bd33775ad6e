#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

namespace wgtune::layer {

// Pairs of set and binding.
using UsedBindings = std::set<std::pair<uint32_t, uint32_t>>;

// Bindings that a compute entry point certainly uses. Vulkan promises that only those hold live
// resources, in the stated layouts, so the layer may touch no others. A rare kind of use is missed.
UsedBindings FindUsedBindings(const std::string& module, const std::string& entry);

}  // namespace wgtune::layer
