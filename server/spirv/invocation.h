#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "kernel/launch/dims.h"
#include "kernel/launch/module_constants.h"
#include "server/spirv/shared_overrun.h"

namespace wgtune::spirv {

// What is known of one invocation's values and variables, on one way through the code.
class Invocation {
 public:
  // The ids that a value may depend on, as bits. The global id is both.
  static constexpr unsigned kLocalId = 1;
  static constexpr unsigned kGroupId = 2;

  struct Value {
    // Of each component; empty if they are unknown.
    std::vector<uint64_t> bits;
    unsigned sources = 0;
    // For a pointer: its variable, the indices into it if there are any, and whether one of them
    // is past a shared array.
    uint32_t variable = 0;
    std::vector<uint64_t> indices;
    std::optional<SharedOverrun> overrun;
  };

  // The invocation with this local index. `module` and `constants` must outlive it.
  Invocation(const Module& module, const Constants& constants, const Dims& local, uint32_t subgroup,
             uint32_t index);

  Value Get(uint32_t id) const;
  void Set(uint32_t id, Value value);

  // Carries out an instruction that is not control flow. Returns the overrun that it commits.
  std::optional<SharedOverrun> Execute(const Instruction& instruction);

  // A moment, and forgetting all that was set or stored after one.
  size_t now() const { return clock_; }
  void ForgetSince(size_t moment);
  size_t size() const { return values_.size() + variables_.size(); }

 private:
  struct Dated {
    Value value;
    size_t moment = 0;
  };

  std::span<const uint64_t> BitsOf(uint32_t id) const;
  Value Load(const Value& pointer) const;
  void Store(const Value& pointer, Value value);
  Value Chain(const Instruction& instruction) const;
  Value Result(const Instruction& instruction) const;
  std::vector<uint64_t> Zeros(uint32_t type) const;
  // Decides, if it can, a Boolean instruction that has an unknown input.
  void Presume(const Instruction& instruction, Value& result) const;

  const Module* module_;
  const Constants* constants_;
  absl::flat_hash_map<uint32_t, Dated> values_;
  absl::flat_hash_map<uint32_t, Dated> variables_;
  size_t clock_ = 0;
};

}  // namespace wgtune::spirv
