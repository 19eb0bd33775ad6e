#pragma once

#include <string>

#include "kernel/launch/dims.h"
#include "kernel/launch/module_index.h"

namespace wgtune::spirv {

// The module with `entry` as its only entry point, and a WorkgroupSize built-in made of three
// fresh specialization constants that default to `declared`. No constant of the original changes,
// since the compiler may have folded the size into any of them. Deterministic.
std::string WithResizableSize(const Module& module, const Instruction& entry, const Dims& declared);

}  // namespace wgtune::spirv
