#include "kernel/launch/expression.h"

#include <algorithm>
#include <bit>

#include "kernel/status/errors.h"

namespace wgtune {
namespace {

constexpr const char* kOverflow = "64-bit overflow";

const char* OverflowIf(bool overflowed) { return overflowed ? kOverflow : nullptr; }

enum class Rounding { kTowardZero, kUp, kDown };

const char* Quotient(int64_t a, int64_t b, Rounding rounding, int64_t& result) {
  if (b == 0) return "division by zero";
  if (a == INT64_MIN && b == -1) return kOverflow;
  result = a / b;
  if (rounding == Rounding::kTowardZero || a % b == 0) return nullptr;
  const bool positive = (a < 0) == (b < 0);
  if (rounding == Rounding::kUp && positive) ++result;
  if (rounding == Rounding::kDown && !positive) --result;
  return nullptr;
}

const char* Multiple(int64_t a, int64_t b, Rounding rounding, int64_t& result) {
  if (const char* fault = Quotient(a, b, rounding, result)) return fault;
  return OverflowIf(__builtin_mul_overflow(result, b, &result));
}

const char* Power(int64_t base, int64_t exponent, int64_t& result) {
  if (exponent < 0) return "a negative exponent";
  result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return kOverflow;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return kOverflow;
  }
  return nullptr;
}

}  // namespace

absl::Status Expression::ErrorAt(std::string_view text, size_t position, std::string_view cause,
                                 std::string_view hint) {
  constexpr size_t kLongestQuoted = 80;
  return BadInput("{} at column {} of `{}{}`{}{}", cause, position + 1,
                  text.substr(0, kLongestQuoted), text.size() > kLongestQuoted ? "..." : "",
                  hint.empty() ? "" : "; ", hint);
}

const char* Expression::Apply(Op op, int64_t a, int64_t b, int64_t& result) {
  const auto exactly = [&](int64_t value) -> const char* {
    result = value;
    return nullptr;
  };
  switch (op) {
    case Op::kBitOr:
      return exactly(a | b);
    case Op::kBitXor:
      return exactly(a ^ b);
    case Op::kBitAnd:
      return exactly(a & b);
    case Op::kEqual:
      return exactly(a == b);
    case Op::kNotEqual:
      return exactly(a != b);
    case Op::kLess:
      return exactly(a < b);
    case Op::kLessEqual:
      return exactly(a <= b);
    case Op::kGreater:
      return exactly(a > b);
    case Op::kGreaterEqual:
      return exactly(a >= b);
    case Op::kNot:
      return exactly(a == 0);
    case Op::kMin:
      return exactly(std::min(a, b));
    case Op::kMax:
      return exactly(std::max(a, b));
    case Op::kShiftLeft:
    case Op::kShiftRight:
      if (b < 0 || b > 63) return "a shift outside 0 to 63";
      if (op == Op::kShiftRight) return exactly(a >> b);
      return OverflowIf(__builtin_mul_overflow(a, uint64_t{1} << b, &result));
    case Op::kAdd:
      return OverflowIf(__builtin_add_overflow(a, b, &result));
    case Op::kSubtract:
      return OverflowIf(__builtin_sub_overflow(a, b, &result));
    case Op::kMultiply:
      return OverflowIf(__builtin_mul_overflow(a, b, &result));
    case Op::kNegate:
      return a == INT64_MIN ? kOverflow : exactly(-a);
    case Op::kAbs:
      return a == INT64_MIN ? kOverflow : exactly(std::abs(a));
    case Op::kDivide:
      return Quotient(a, b, Rounding::kTowardZero, result);
    case Op::kRemainder:
      if (b == 0) return "division by zero";
      return exactly(b == -1 ? 0 : a % b);
    case Op::kCeilDiv:
      return Quotient(a, b, Rounding::kUp, result);
    case Op::kRoundUp:
      return Multiple(a, b, Rounding::kUp, result);
    case Op::kRoundDown:
      return Multiple(a, b, Rounding::kDown, result);
    case Op::kPow:
      return Power(a, b, result);
    case Op::kLog2:
      if (a <= 0) return "the logarithm of a number below 1";
      return exactly(63 - std::countl_zero(static_cast<uint64_t>(a)));
    default:  // kNextPow2
      if (a > int64_t{1} << 62) return kOverflow;
      return exactly(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(a, 1))));
  }
}

int64_t Expression::Run(uint32_t index, std::span<const int64_t> variables, Fault& fault) const {
  const Node& node = nodes_[index];
  const auto run = [&](uint32_t operand) { return Run(operand, variables, fault); };
  switch (node.op) {
    case Op::kNumber:
      return node.value;
    case Op::kVariable:
      return variables[node.value];
    case Op::kSelect:
      return run(run(node.first) != 0 ? node.second : node.third);
    case Op::kOr:
      return run(node.first) != 0 || run(node.second) != 0;
    case Op::kAnd:
      return run(node.first) != 0 && run(node.second) != 0;
    default:
      break;
  }
  const int64_t a = run(node.first);
  const int64_t b = node.second == node.first ? a : run(node.second);
  int64_t result = 0;
  const char* cause = Apply(node.op, a, b, result);
  if (cause != nullptr && fault.cause == nullptr) fault = {cause, node.position};
  return result;
}

absl::StatusOr<int64_t> Expression::Evaluate(std::span<const int64_t> variables) const {
  Fault fault;
  const int64_t value = Run(nodes_.size() - 1, variables, fault);
  if (fault.cause != nullptr) return ErrorAt(text_, fault.position, fault.cause);
  return value;
}

std::optional<int64_t> Expression::TryEvaluate(std::span<const int64_t> variables) const {
  Fault fault;
  const int64_t value = Run(nodes_.size() - 1, variables, fault);
  if (fault.cause != nullptr) return std::nullopt;
  return value;
}

}  // namespace wgtune
