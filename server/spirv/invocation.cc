#include "server/spirv/invocation.h"

#include <algorithm>

#include "kernel/launch/module_arithmetic.h"
#include "server/spirv/entry_point.h"

namespace wgtune::spirv {
namespace {

constexpr uint64_t kUnknownIndex = UINT64_MAX;

Invocation::Value BuiltInValue(uint32_t built_in, const Dims& local, uint32_t subgroup,
                               uint32_t index) {
  constexpr unsigned kLocalId = Invocation::kLocalId;
  constexpr unsigned kGroupId = Invocation::kGroupId;
  const std::vector<uint64_t> id = {index % local[0], index / local[0] % local[1],
                                    index / local[0] / local[1]};
  // clang-format off
  switch (built_in) {
    case spv::BuiltInLocalInvocationId: return {id, kLocalId};
    case spv::BuiltInLocalInvocationIndex: return {{index}, kLocalId};
    case spv::BuiltInSubgroupId: return {{index / subgroup}, kLocalId};
    case spv::BuiltInSubgroupLocalInvocationId: return {{index % subgroup}, kLocalId};
    case spv::BuiltInSubgroupSize: return {{subgroup}};
    case spv::BuiltInNumSubgroups: return {{CeilDiv(Volume(local), subgroup)}};
    case spv::BuiltInWorkgroupId: return {{0, 0, 0}, kGroupId};
    case spv::BuiltInGlobalInvocationId: return {id, kLocalId | kGroupId};
    default: return {};
  }
  // clang-format on
}

}  // namespace

Invocation::Invocation(const Module& module, const Constants& constants, const Dims& local,
                       uint32_t subgroup, uint32_t index)
    : module_(&module), constants_(&constants) {
  for (const Instruction& global : module.globals()) {
    if (global.op != spv::OpVariable && global.op != spv::OpUndef) continue;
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
      if (dated.moment > moment) dated.value = {.sources = dated.value.sources};
    }
  }
}

Invocation::Value Invocation::Load(const Value& pointer) const {
  const auto found = variables_.find(pointer.variable);
  if (found == variables_.end()) return {};
  const Value& whole = found->second.value;
  if (pointer.indices.empty()) return whole;
  if (pointer.indices[0] >= whole.bits.size()) return {.sources = whole.sources};
  return {{whole.bits[pointer.indices[0]]}, whole.sources};
}

void Invocation::Store(const Value& pointer, Value value) {
  // Other invocations can write to all other memory.
  const Instruction& variable = module_->Def(pointer.variable);
  if (variable[0] != spv::StorageClassFunction && variable[0] != spv::StorageClassPrivate) return;
  Dated& stored = variables_[pointer.variable];
  if (!pointer.indices.empty()) {
    Value whole = {.sources = value.sources | stored.value.sources};
    if (value.bits.size() == 1 && pointer.indices[0] < stored.value.bits.size()) {
      whole.bits = stored.value.bits;
      whole.bits[pointer.indices[0]] = value.bits[0];
    }
    value = std::move(whole);
  }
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
    // One below 0 is so at any size, and its value is most often thrown away.
    if (shared && type->op == spv::OpTypeArray && index <= INT32_MAX) {
      const uint64_t length = constants_->Bits((*type)[1]).value_or(UINT64_MAX);
      if (index >= length) pointer.overrun = {pointer.variable, index, length};
    }
    type = &module_->Def((*type)[type->op == spv::OpTypeStruct ? index : 0]);
  }
  return pointer;
}

// A vector that is filled one component at a time may as well start so.
std::vector<uint64_t> Invocation::Zeros(uint32_t type) const {
  const Instruction& vector = module_->Def(type);
  return std::vector<uint64_t>(
      vector.op == spv::OpTypeVector ? std::min(vector[1], kMaxVectorComponents) : 0);
}

void Invocation::Presume(const Instruction& instruction, Value& result) const {
  const uint32_t op = instruction.op;
  const Value left = Get(instruction[0]);
  const Value right = Get(instruction[1]);
  if (op == spv::OpLogicalAnd || op == spv::OpLogicalOr) {
    const std::vector<uint64_t> decisive = {op == spv::OpLogicalOr ? 1U : 0U};
    if (left.bits == decisive || right.bits == decisive) result.bits = decisive;
  }
  if (op < spv::OpIEqual || op > spv::OpSLessThanEqual || (result.sources & kLocalId) == 0) return;
  // The global id against the problem's size can go either way.
  if ((result.sources & kGroupId) != 0 && (left.sources == 0 || right.sources == 0)) return;
  result.sources = kLocalId;
  if ((left.sources & right.sources & kLocalId) != 0) return;
  static constexpr uint64_t kRanks[] = {0, 1};
  result.bits = Compute(*module_, instruction, [&](uint32_t id) {
    return std::span(&kRanks[Get(id).sources & kLocalId], 1);
  });
}

Invocation::Value Invocation::Result(const Instruction& instruction) const {
  Value result = {Compute(*module_, instruction, [&](uint32_t id) { return BitsOf(id); })};
  for (const uint32_t id : IdOperands(instruction)) {
    const auto found = values_.find(id);
    if (found != values_.end()) result.sources |= found->second.value.sources;
  }
  if (module_->Def(instruction.type).op != spv::OpTypeBool) return result;
  if (result.bits.empty()) Presume(instruction, result);
  // Only the unknown part of a condition says what a branch on it depends on.
  if (!result.bits.empty()) result.sources = 0;
  return result;
}

std::optional<SharedOverrun> Invocation::Execute(const Instruction& instruction) {
  if (instruction.op == spv::OpVariable) {
    Set(instruction.id, {.variable = instruction.id});
    Store(Get(instruction.id), instruction[1] != 0
                                   ? Get(instruction[1])
                                   : Value{Zeros(module_->Pointee(instruction.type).id)});
  } else if (instruction.op == spv::OpUndef) {
    Set(instruction.id, {Zeros(instruction.type)});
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
