#pragma once

#include <cstdint>

#include "server/spirv/entry_point.h"

namespace wgtune::spirv {

// The bytes of shared memory that an entry point uses under some constants, counted as Vulkan does
// against the device's limit. An array whose length is not positive counts as empty. Saturates.
uint64_t SharedBytes(const EntryPoint& entry, const Constants& constants);

}  // namespace wgtune::spirv
