#include "kernel/launch/module_constants.h"

#include <algorithm>

namespace wgtune::spirv {
namespace {

constexpr uint32_t kMaxVectorComponents = 16;

int64_t SignExtend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

std::optional<uint64_t> Divide(uint32_t op, uint64_t a, uint64_t b, uint32_t width) {
  if (b == 0) return std::nullopt;
  if (op == spv::OpUDiv) return a / b;
  if (op == spv::OpUMod) return a % b;
  const int64_t x = SignExtend(a, width);
  const int64_t y = SignExtend(b, width);
  if (x == INT64_MIN && y == -1) return std::nullopt;
  if (op == spv::OpSDiv) return x / y;
  const int64_t rest = x % y;
  return op == spv::OpSMod && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// One component of an OpSpecConstantOp, whose first operand is `width` bits wide.
std::optional<uint64_t> Fold(uint32_t op, uint64_t a, uint64_t b, uint64_t c, uint32_t width) {
  const int64_t x = SignExtend(a, width);
  const int64_t y = SignExtend(b, width);
  const auto shifted = [&](uint64_t bits) {
    return b < width ? std::optional(bits) : std::nullopt;
  };
  // clang-format off
  switch (op) {
    case spv::OpUConvert: return a;
    case spv::OpSConvert: return x;
    case spv::OpSNegate: return -a;
    case spv::OpNot: case spv::OpLogicalNot: return ~a;
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: case spv::OpUMod: case spv::OpSDiv: case spv::OpSRem: case spv::OpSMod:
      return Divide(op, a, b, width);
    case spv::OpShiftLeftLogical: return shifted(a << b % 64);
    case spv::OpShiftRightLogical: return shifted(a >> b % 64);
    case spv::OpShiftRightArithmetic: return shifted(x >> b % 64);
    case spv::OpBitwiseOr: case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpSelect: return a != 0 ? b : c;
    case spv::OpIEqual: case spv::OpLogicalEqual: return a == b;
    case spv::OpINotEqual: case spv::OpLogicalNotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return x < y;
    case spv::OpSLessThanEqual: return x <= y;
    case spv::OpSGreaterThan: return x > y;
    case spv::OpSGreaterThanEqual: return x >= y;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

std::span<const uint32_t> Ingredients(const Instruction& constant) {
  switch (constant.op) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case kOpConstantReplicate:
    case kOpSpecConstantReplicate:
      return constant.operands;
    case spv::OpSpecConstantOp: {
      const auto ids = constant.From(1);
      const size_t count = constant[0] == spv::OpCompositeExtract  ? 1
                           : constant[0] == spv::OpCompositeInsert ? 2
                           : constant[0] == spv::OpVectorShuffle   ? 2
                                                                   : ids.size();
      return ids.first(std::min(count, ids.size()));
    }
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
    const uint32_t width = Width(constant.type);
    if (const auto spec_id = module.Decoration(constant.id, spv::DecorationSpecId)) {
      if (const auto it = overrides.find(*spec_id); it != overrides.end()) {
        value = {width == 1 ? uint64_t{it->second != 0} : it->second};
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
  return type[1] != 0 ? SignExtend(*bits, Width(type.id)) : std::min<uint64_t>(*bits, INT64_MAX);
}

uint32_t Constants::Width(uint32_t type) const {
  const Instruction* scalar = &module_.Def(type);
  if (scalar->op == spv::OpTypeVector) scalar = &module_.Def((*scalar)[0]);
  if (scalar->op == spv::OpTypeBool) return 1;
  const bool number = scalar->op == spv::OpTypeInt || scalar->op == spv::OpTypeFloat;
  return number ? std::clamp((*scalar)[0], 1U, 64U) : 64;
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
      return Operate(constant);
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

std::vector<uint64_t> Constants::Operate(const Instruction& operation) const {
  size_t lanes = 0;
  for (const uint32_t id : Ingredients(operation)) {
    if (Components(id).empty()) return {};
    lanes = std::max(lanes, Components(id).size());
  }
  const auto a = Components(operation[1]);
  const auto b = Components(operation[2]);
  if (operation[0] == spv::OpCompositeExtract) {
    return operation[2] < a.size() ? std::vector{a[operation[2]]} : std::vector<uint64_t>{};
  }
  std::vector<uint64_t> value;
  if (lanes == 0 || lanes > kMaxVectorComponents) return value;
  if (operation[0] == spv::OpCompositeInsert) {
    if (operation[3] >= b.size()) return value;
    value.assign(b.begin(), b.end());
    value[operation[3]] = a[0];
  } else if (operation[0] == spv::OpVectorShuffle) {
    for (const uint32_t index : operation.From(3)) {
      if (index >= a.size() + b.size()) return {};
      value.push_back(index < a.size() ? a[index] : b[index - a.size()]);
    }
  } else {
    for (size_t lane = 0; lane < lanes; ++lane) {
      const auto at = [&](std::span<const uint64_t> v) {
        return v.empty() ? 0 : v[lane % v.size()];
      };
      const auto bits = Fold(operation[0], at(a), at(b), at(Components(operation[3])),
                             Width(module_.Def(operation[1]).type));
      if (!bits) return {};
      value.push_back(*bits);
    }
  }
  return value;
}

}  // namespace wgtune::spirv
