#include "kernel/launch/module_constants.h"

#include <algorithm>

#include "kernel/launch/module_arithmetic.h"

namespace wgtune::spirv {
namespace {

// The instruction that an OpSpecConstantOp holds.
Instruction OperationIn(const Instruction& constant) {
  return {.op = constant[0], .type = constant.type, .operands = constant.From(1)};
}

}  // namespace

std::span<const uint32_t> Ingredients(const Instruction& constant) {
  switch (constant.op) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case kOpConstantReplicate:
    case kOpSpecConstantReplicate:
      return constant.operands;
    case spv::OpSpecConstantOp:
      return InputsOf(OperationIn(constant));
    default:
      return {};
  }
}

Constants::Constants(const Module& module, const std::map<uint32_t, uint64_t>& overrides)
    : module_(module) {
  // A constant is declared after its ingredients, so one pass gives them all.
  for (const Instruction& constant : module.globals()) {
    if (constant.type == 0) continue;
    std::vector<uint64_t> value = Evaluate(constant);
    if (value.empty()) continue;
    const uint32_t width = WidthOf(module, constant.type);
    if (const auto spec_id = module.Decoration(constant.id, spv::DecorationSpecId)) {
      if (const auto it = overrides.find(*spec_id); it != overrides.end()) {
        value.assign(1, width == 1 ? uint64_t{it->second != 0} : it->second);
      }
    }
    for (uint64_t& bits : value) bits &= UINT64_MAX >> (64 - width);
    values_[constant.id] = std::move(value);
  }
}

std::span<const uint64_t> Constants::Components(uint32_t id) const {
  const auto it = values_.find(id);
  return it == values_.end() ? std::span<const uint64_t>() : it->second;
}

std::optional<uint64_t> Constants::Bits(uint32_t id) const {
  const auto value = Components(id);
  return value.size() == 1 ? std::optional(value[0]) : std::nullopt;
}

std::optional<int64_t> Constants::Integer(uint32_t id) const {
  const auto bits = Bits(id);
  const Instruction& type = module_.Def(module_.Def(id).type);
  if (!bits || type.op != spv::OpTypeInt) return std::nullopt;
  return type[1] != 0 ? SignExtend(*bits, WidthOf(module_, type.id))
                      : std::min<uint64_t>(*bits, INT64_MAX);
}

std::vector<uint64_t> Constants::Evaluate(const Instruction& constant) const {
  const Instruction& type = module_.Def(constant.type);
  const size_t lanes = type.op == spv::OpTypeVector ? std::min(type[1], kMaxVectorComponents) : 1;
  std::vector<uint64_t> value;
  switch (constant.op) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue:
      return {1};
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
    case spv::OpConstantNull:
      value.assign(lanes, 0);
      return value;
    case spv::OpConstant:
    case spv::OpSpecConstant:
      return {uint64_t{constant[1]} << 32 | constant[0]};
    case spv::OpSpecConstantOp:
      return Compute(module_, OperationIn(constant), [&](uint32_t id) { return Components(id); });
    default:
      for (const uint32_t id : Ingredients(constant)) {
        const auto bits = Bits(id);
        if (!bits) return {};
        value.push_back(*bits);
      }
      // A replicated vector names its component once.
      if (value.size() == 1) value.resize(lanes, uint64_t{value[0]});
      return value;
  }
}

}  // namespace wgtune::spirv
