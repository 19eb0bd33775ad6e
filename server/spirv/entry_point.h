#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <string>
#include <vector>

#include "kernel/launch/module_constants.h"
#include "kernel/launch/module_index.h"

namespace wgtune::spirv {

// An entry point with all the code that it can reach. It refers to the module, which must outlive
// it.
struct EntryPoint {
  EntryPoint(const Module& parsed, const Instruction& op_entry_point);

  // Whether the code names an id, itself or by a variable's initializer.
  bool Uses(uint32_t id) const { return used.contains(id); }
  // An instruction of `code` for people: "OpLoad %12 in `main`, line 7".
  std::string Describe(const Instruction& instruction) const;

  const Module& module;
  // At their defaults.
  const Constants constants;
  const uint32_t function;
  // Whole functions, each after its first caller, without debugging notes.
  std::vector<const Instruction*> code;
  absl::flat_hash_set<uint32_t> used;
};

// The operands of an instruction in a function that are ids, not literals. For an unfamiliar
// instruction, all that could be.
absl::InlinedVector<uint32_t, 8> IdOperands(const Instruction& instruction);

}  // namespace wgtune::spirv
