#include "server/spirv/invocation.h"

#include <algorithm>

#include "kernel/launch/module_arithmetic.h"
#include "server/spirv/entry_point.h"

namespace wgtune::spirv {
namespace {

constexpr uint64_t kUnknownIndex = UINT64_MAX;

Invocation::Value BuiltInValue(uint32_t built_in, const Dims& local, uint32_t subgroup,
                               uint32_t index) {
  using enum Invocation::Source;
  // clang-format off
  switch (built_in) {
    case spv::BuiltInLocalInvocationId:
      return {{index % local[0], index / local[0] % local[1], index / local[0] / local[1]}, kLocalId};
    case spv::BuiltInLocalInvocationIndex: return {{index}, kLocalId};
    case spv::BuiltInSubgroupId: return {{index / subgroup}, kLocalId};
    case spv::BuiltInSubgroupLocalInvocationId: return {{index % subgroup}, kLocalId};
    case spv::BuiltInSubgroupSize: return {{subgroup}};
    case spv::BuiltInNumSubgroups: return {{CeilDiv(Volume(local), subgroup)}};
    case spv::BuiltInGlobalInvocationId: case spv::BuiltInWorkgroupId: return {{}, kGroupId};
    default: return {};
  }
  // clang-format on
}

}  // namespace

Invocation::Invocation(const Module& module, const Constants& constants, const Dims& local,
                       uint32_t subgroup, uint32_t index)
    : module_(&module), constants_(&constants) {
  for (const Instruction& global : module.globals()) {
    if (global.op != spv::OpVariable) continue;
    Execute(global);
    if (const auto built_in = module.Decoration(global.id, spv::DecorationBuiltIn)) {
      variables_[global.id] = {BuiltInValue(*built_in, local, subgroup, index)};
    }
  }
}

std::span<const uint64_t> Invocation::BitsOf(uint32_t id) const {
  const auto found = values_.find(id);
  return found == values_.end() ? constants_->Components(id) : found->second.value.bits;
}

Invocation::Value Invocation::Get(uint32_t id) const {
  if (const auto found = values_.find(id); found != values_.end()) return found->second.value;
  const auto bits = constants_->Components(id);
  return {{bits.begin(), bits.end()}};
}

void Invocation::Set(uint32_t id, Value value) { values_[id] = {std::move(value), ++clock_}; }

void Invocation::ForgetSince(size_t moment) {
  for (auto* known : {&values_, &variables_}) {
    for (auto& [id, dated] : *known) {
      if (dated.moment > moment) dated.value = {.source = dated.value.source};
    }
  }
}

Invocation::Value Invocation::Load(const Value& pointer) const {
  const auto found = variables_.find(pointer.variable);
  if (found == variables_.end()) return {};
  const Value& whole = found->second.value;
  if (pointer.indices.empty()) return whole;
  if (pointer.indices[0] >= whole.bits.size()) return {.source = whole.source};
  return {{whole.bits[pointer.indices[0]]}, whole.source};
}

void Invocation::Store(const Value& pointer, Value value) {
  // Other invocations can write to all other memory.
  const Instruction& variable = module_->Def(pointer.variable);
  if (variable[0] != spv::StorageClassFunction && variable[0] != spv::StorageClassPrivate) return;
  Dated& stored = variables_[pointer.variable];
  if (!pointer.indices.empty()) value = {.source = std::max(value.source, stored.value.source)};
  stored = {std::move(value), ++clock_};
}

Invocation::Value Invocation::Chain(const Instruction& instruction) const {
  Value pointer = Get(instruction[0]);
  const uint32_t base_type = module_->Def(instruction[0]).type;
  const bool shared = module_->Def(base_type)[0] == spv::StorageClassWorkgroup;
  const Instruction* type = &module_->Pointee(base_type);
  for (const uint32_t id : instruction.From(1)) {
    const auto bits = BitsOf(id);
    const uint64_t index = bits.empty() ? kUnknownIndex : bits[0];
    if (pointer.indices.empty()) pointer.indices.push_back(index);
    if (shared && type->op == spv::OpTypeArray && index != kUnknownIndex) {
      const uint64_t length = constants_->Bits((*type)[1]).value_or(UINT64_MAX);
      if (index >= length) pointer.overrun = {pointer.variable, index, length};
    }
    type = &module_->Def((*type)[type->op == spv::OpTypeStruct ? index : 0]);
  }
  return pointer;
}

std::vector<uint64_t> Invocation::Presume(const Instruction& instruction) const {
  const uint32_t op = instruction.op;
  const Value left = Get(instruction[0]);
  const Value right = Get(instruction[1]);
  if (op == spv::OpLogicalAnd || op == spv::OpLogicalOr) {
    std::vector<uint64_t> decisive = {op == spv::OpLogicalOr ? 1U : 0U};
    if (left.bits == decisive || right.bits == decisive) return decisive;
  }
  const bool compares = op >= spv::OpIEqual && op <= spv::OpSLessThanEqual;
  if (!compares || std::minmax(left.source, right.source) !=
                       std::minmax<Source>(Source::kOther, Source::kLocalId)) {
    return {};
  }
  static constexpr uint64_t kRanks[] = {0, 1};
  return Compute(*module_, instruction, [&](uint32_t id) {
    return std::span(&kRanks[Get(id).source == Source::kLocalId ? 1 : 0], 1);
  });
}

Invocation::Value Invocation::Result(const Instruction& instruction) const {
  Value result = {Compute(*module_, instruction, [&](uint32_t id) { return BitsOf(id); })};
  if (module_->Def(instruction.type).op == spv::OpTypeBool) {
    if (result.bits.empty()) result.bits = Presume(instruction);
    // Only the unknown part of a condition says what a branch on it depends on.
    if (!result.bits.empty()) return result;
  }
  for (const uint32_t id : IdOperands(instruction)) {
    const auto found = values_.find(id);
    if (found != values_.end()) result.source = std::max(result.source, found->second.value.source);
  }
  return result;
}

std::optional<SharedOverrun> Invocation::Execute(const Instruction& instruction) {
  if (instruction.op == spv::OpVariable) {
    Set(instruction.id, {.variable = instruction.id});
    Store(Get(instruction.id), Get(instruction[1]));
  } else if (instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain) {
    Set(instruction.id, Chain(instruction));
  } else if (instruction.op == spv::OpLoad) {
    const Value pointer = Get(instruction[0]);
    Set(instruction.id, Load(pointer));
    return pointer.overrun;
  } else if (instruction.op == spv::OpStore) {
    const Value pointer = Get(instruction[0]);
    Store(pointer, Get(instruction[1]));
    return pointer.overrun;
  } else {
    // An atomic, say, which accesses what its operands point to.
    const bool forwards = module_->Def(instruction.type).op == spv::OpTypePointer;
    for (const uint32_t id : IdOperands(instruction)) {
      const auto found = values_.find(id);
      if (found == values_.end() || found->second.value.variable == 0) continue;
      if (found->second.value.overrun && !forwards) return found->second.value.overrun;
      Store(found->second.value, {});
    }
    if (instruction.id != 0) Set(instruction.id, Result(instruction));
  }
  return std::nullopt;
}

}  // namespace wgtune::spirv
