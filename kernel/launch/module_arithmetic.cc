#include "kernel/launch/module_arithmetic.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace wgtune::spirv {
namespace {

using Inputs = std::vector<std::span<const uint64_t>>;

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

// One component of an operation whose first operand is `width` bits wide.
std::optional<uint64_t> Fold(uint32_t op, uint64_t a, uint64_t b, uint64_t c, uint32_t width) {
  const int64_t x = SignExtend(a, width);
  const int64_t y = SignExtend(b, width);
  const auto shifted = [&](uint64_t bits) {
    return b < width ? std::optional(bits) : std::nullopt;
  };
  // clang-format off
  switch (op) {
    case spv::OpUConvert: case spv::OpBitcast: case spv::OpCopyObject: return a;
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

// The same for a function of GLSL.std.450.
std::optional<uint64_t> FoldGlsl(uint32_t function, uint64_t a, uint64_t b, uint64_t c,
                                 uint32_t width) {
  const int64_t x = SignExtend(a, width);
  const int64_t y = SignExtend(b, width);
  // clang-format off
  switch (function) {
    case GLSLstd450UMin: return std::min(a, b);
    case GLSLstd450SMin: return std::min(x, y);
    case GLSLstd450UMax: return std::max(a, b);
    case GLSLstd450SMax: return std::max(x, y);
    case GLSLstd450UClamp: return std::min(std::max(a, b), c);
    case GLSLstd450SClamp: return std::min(std::max(x, y), SignExtend(c, width));
    default: return std::nullopt;
  }
  // clang-format on
}

std::vector<uint64_t> FoldEach(decltype(Fold)* fold, uint32_t op, const Inputs& inputs,
                               uint32_t width) {
  const size_t lanes = std::ranges::max(inputs, {}, &Inputs::value_type::size).size();
  std::vector<uint64_t> value;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const auto at = [&](size_t input) {
      return input < inputs.size() ? inputs[input][lane % inputs[input].size()] : 0;
    };
    const auto bits = fold(op, at(0), at(1), at(2), width);
    if (!bits) return {};
    value.push_back(*bits);
  }
  return value;
}

std::vector<uint64_t> Operate(const Module& module, const Instruction& operation,
                              const Inputs& inputs) {
  const uint32_t width = WidthOf(module, module.Def(InputsOf(operation)[0]).type);
  std::vector<uint64_t> all;
  for (const auto input : inputs) all.insert(all.end(), input.begin(), input.end());
  std::vector<uint64_t> value;
  switch (operation.op) {
    case spv::OpCompositeConstruct:
      return module.Def(operation.type).op == spv::OpTypeVector ? all : value;
    case spv::OpCompositeExtract:
      if (operation[1] < all.size()) value.push_back(all[operation[1]]);
      return value;
    case spv::OpCompositeInsert:
      if (inputs.size() != 2 || operation[2] >= inputs[1].size()) return {};
      value.assign(inputs[1].begin(), inputs[1].end());
      value[operation[2]] = all[0];
      return value;
    case spv::OpVectorShuffle:
      for (const uint32_t index : operation.From(2)) {
        if (index >= all.size()) return {};
        value.push_back(all[index]);
      }
      return value;
    case spv::OpAll:
      return {std::ranges::min(all)};
    case spv::OpAny:
      return {std::ranges::max(all)};
    case spv::OpExtInst:
      if (module.Def(operation[0]).Text(0) != "GLSL.std.450") return {};
      return FoldEach(FoldGlsl, operation[1], inputs, width);
    case spv::OpBitcast:
      if (width != WidthOf(module, operation.type)) return {};
      [[fallthrough]];
    default:
      return FoldEach(Fold, operation.op, inputs, width);
  }
}

}  // namespace

uint32_t WidthOf(const Module& module, uint32_t type) {
  const Instruction* scalar = &module.Def(type);
  if (scalar->op == spv::OpTypeVector) scalar = &module.Def((*scalar)[0]);
  if (scalar->op == spv::OpTypeBool) return 1;
  const bool number = scalar->op == spv::OpTypeInt || scalar->op == spv::OpTypeFloat;
  return number ? std::clamp((*scalar)[0], 1U, 64U) : 64;
}

int64_t SignExtend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

std::span<const uint32_t> InputsOf(const Instruction& operation) {
  if (operation.op == spv::OpExtInst) return operation.From(2);
  const auto ids = operation.operands;
  const size_t count = operation.op == spv::OpCompositeExtract  ? 1
                       : operation.op == spv::OpCompositeInsert ? 2
                       : operation.op == spv::OpVectorShuffle   ? 2
                                                                : ids.size();
  return ids.first(std::min(count, ids.size()));
}

std::vector<uint64_t> Compute(const Module& module, const Instruction& operation,
                              absl::FunctionRef<std::span<const uint64_t>(uint32_t)> components) {
  Inputs inputs;
  for (const uint32_t id : InputsOf(operation)) {
    const auto input = components(id);
    if (input.empty() || input.size() > kMaxVectorComponents) return {};
    inputs.push_back(input);
  }
  if (inputs.empty()) return {};
  std::vector<uint64_t> value = Operate(module, operation, inputs);
  for (uint64_t& bits : value) bits &= UINT64_MAX >> (64 - WidthOf(module, operation.type));
  return value;
}

}  // namespace wgtune::spirv
