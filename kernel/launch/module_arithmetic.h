#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/launch/module_index.h"

// What SPIR-V's integer, Boolean and vector instructions compute.
namespace wgtune::spirv {

inline constexpr uint32_t kMaxVectorComponents = 16;

// The bits in one component of a type.
uint32_t WidthOf(const Module& module, uint32_t type);

int64_t SignExtend(uint64_t bits, uint32_t width);

// The ids from which such an instruction computes.
std::span<const uint32_t> InputsOf(const Instruction& operation);

// The bits of each component of the result, from those that `components` gives for each input.
// Empty for any other instruction, if an input is empty, or if the result is undefined.
std::vector<uint64_t> Compute(const Module& module, const Instruction& operation,
                              absl::FunctionRef<std::span<const uint64_t>(uint32_t)> components);

}  // namespace wgtune::spirv
