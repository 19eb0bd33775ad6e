#pragma once

#include "client/layer/capture/descriptors.h"
#include "client/layer/capture/used_bindings.h"

namespace wgtune::layer {

// What a dispatch can reach, and where its copies go in one staging buffer.
struct Inventory {
  struct Copy {
    View view;
    // The first descriptor of that memory.
    CapturedDescriptor descriptor;
    VkDeviceSize staged_at;
  };

  // Why the dispatch cannot be captured; else empty.
  std::string obstacle;
  std::string push;
  std::vector<CapturedDescriptor> descriptors;
  std::vector<Copy> copies;
  VkDeviceSize staged_bytes = 0;
};

// The files of the contents are named after the dispatch's `number`.
Inventory TakeInventory(const BoundState& bound, const UsedBindings& used, uint64_t number);

}  // namespace wgtune::layer
