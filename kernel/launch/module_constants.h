#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernel/launch/module_index.h"

namespace wgtune::spirv {

// The values of a module's scalar constants and flat composites, after specialization.
class Constants {
 public:
  // `overrides` maps a SpecId to its bits; the other constants keep their defaults. `module` must
  // outlive this.
  explicit Constants(const Module& module, const std::map<uint32_t, uint64_t>& overrides = {});

  // The bits of each component. Empty if `id` is no such constant or its value is undefined, as
  // after a division by zero.
  std::span<const uint64_t> Components(uint32_t id) const;
  std::optional<uint64_t> Bits(uint32_t id) const;
  // An integer constant, negative only if its type is signed.
  std::optional<int64_t> Integer(uint32_t id) const;

 private:
  std::vector<uint64_t> Evaluate(const Instruction& constant) const;

  const Module& module_;
  std::unordered_map<uint32_t, std::vector<uint64_t>> values_;
};

// The constants from which a constant is directly made.
std::span<const uint32_t> Ingredients(const Instruction& constant);

}  // namespace wgtune::spirv
