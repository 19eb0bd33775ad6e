#include "server/plan/number.h"

#include <absl/strings/ascii.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"

namespace wgtune::plan {
namespace {

template <typename T>
std::optional<T> Literal(const std::string& text) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

constexpr double kLargestHalf = 65504;

// Rounds to the nearest, ties to even. A finite value must be within the type's range.
uint64_t HalfBits(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return 0x7e00;
  if (std::isinf(value)) return sign | 0x7c00;
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  // The leading bit of the mantissa carries into the exponent; a subnormal has none.
  const auto mantissa = std::llrint(std::ldexp(std::abs(value), 10 - exponent));
  return sign | (((exponent + 14) << 10) + mantissa);
}

double HalfValue(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  if (exponent == 31) return std::numeric_limits<double>::infinity();
  const double magnitude =
      std::ldexp((bits & 1023) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::optional<int64_t> WholeNumber(double value) {
  if (!(std::abs(value) < 0x1p63) || value != std::trunc(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

// "1 / n" would be a silent 0.
absl::Status CheckNoQuotient(const std::string& text) {
  if (text.find('/') == std::string::npos) return absl::OkStatus();
  return BadInput(
      "`/` divides whole numbers, but a float is wanted; write the result as a number, "
      "or round with ceil_div");
}

}  // namespace

std::string TypeName(v1::Scalar type) { return absl::AsciiStrToLower(v1::Scalar_Name(type)); }

absl::StatusOr<uint64_t> IntegerBits(int64_t value, v1::Scalar type) {
  if (IsFloat(type)) return RealBits(static_cast<double>(value), type);
  const uint64_t mask = type == v1::BOOL ? 1 : UINT64_MAX >> (64 - 8 * SizeOf(type));
  const uint64_t highest = IsSigned(type) ? mask >> 1 : mask;
  const int64_t lowest = IsSigned(type) ? -static_cast<int64_t>(highest) - 1 : 0;
  if (value < lowest || (value > 0 && static_cast<uint64_t>(value) > highest)) {
    return BadInput("{} does not fit in {}, which holds {} to {}", value, TypeName(type), lowest,
                    highest);
  }
  return static_cast<uint64_t>(value) & mask;
}

absl::StatusOr<uint64_t> RealBits(double value, v1::Scalar type) {
  if (!IsFloat(type)) {
    if (const std::optional<int64_t> whole = WholeNumber(value)) return IntegerBits(*whole, type);
    return BadInput("{} does not fit in {}, which holds whole numbers", value, TypeName(type));
  }
  if (type == v1::F64) return std::bit_cast<uint64_t>(value);
  // Just short of what rounds to infinity, so that the largest float may be written in decimal.
  const double largest = type == v1::F16 ? kLargestHalf : 0x1.fffffefp127;
  if (std::isfinite(value) && std::abs(value) > largest) {
    return BadInput("{} does not fit in {}, which ends at {:g}", value, TypeName(type), largest);
  }
  return type == v1::F16 ? HalfBits(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
}

std::optional<int64_t> IntegerOf(uint64_t bits, v1::Scalar type) {
  if (type == v1::F16) return WholeNumber(HalfValue(bits));
  if (type == v1::F32) return WholeNumber(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (type == v1::F64) return WholeNumber(std::bit_cast<double>(bits));
  const uint32_t unused = IsSigned(type) ? 64 - 8 * SizeOf(type) : 0;
  return static_cast<int64_t>(bits << unused) >> unused;
}

absl::StatusOr<double> ParseReal(const std::string& text, v1::Scalar type, const Names& names) {
  if (const std::optional<double> literal = Literal<double>(text)) return *literal;
  if (IsFloat(type)) RETURN_IF_ERROR(CheckNoQuotient(text));
  ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(text, names));
  ASSIGN_OR_RETURN(const int64_t value, expression.Evaluate());
  return static_cast<double>(value);
}

absl::StatusOr<Number> Number::Parse(std::string path, const std::string& text, v1::Scalar type,
                                     const Names& names) {
  Number number;
  number.path_ = std::move(path);
  number.type_ = type;
  const std::optional<double> real = Literal<double>(text);
  if (const auto wide = Literal<uint64_t>(text); wide && type == v1::U64) {
    number.bits_ = *wide;
  } else if (const auto whole = Literal<int64_t>(text); whole && !IsFloat(type)) {
    ASSIGN_OR_RETURN(number.bits_, Within(number.path_, IntegerBits(*whole, type)));
  } else if (real) {
    ASSIGN_OR_RETURN(number.bits_, Within(number.path_, RealBits(*real, type)));
  } else {
    if (IsFloat(type)) RETURN_IF_ERROR(Within(number.path_, CheckNoQuotient(text)));
    ASSIGN_OR_RETURN(number.expression_, Within(number.path_, Expression::Parse(text, names)));
    if (number.expression_->IsFixed()) {
      ASSIGN_OR_RETURN(number.bits_, number.Bits({}));
      number.expression_.reset();
    }
  }
  return number;
}

absl::StatusOr<uint64_t> Number::Bits(std::span<const int64_t> values) const {
  if (!expression_) return bits_;
  ASSIGN_OR_RETURN(const int64_t value, Within(path_, expression_->Evaluate(values)));
  return Within(path_, IntegerBits(value, type_));
}

absl::StatusOr<Count> Count::Parse(std::string path, const std::string& text, const Names& names,
                                   int64_t lowest, int64_t highest) {
  Count count;
  ASSIGN_OR_RETURN(count.expression_, Within(path, Expression::Parse(text, names)));
  count.path_ = std::move(path);
  count.lowest_ = lowest;
  count.highest_ = highest;
  if (count.expression_.IsFixed()) RETURN_IF_ERROR(count.Value().status());
  return count;
}

absl::StatusOr<int64_t> Count::Value(std::span<const int64_t> values) const {
  ASSIGN_OR_RETURN(const int64_t value, Within(path_, expression_.Evaluate(values)));
  if (value >= lowest_ && value <= highest_) return value;
  const std::string& text = expression_.text();
  return BadInput("{}: {} must be at {} {}", path_,
                  Literal<int64_t>(text) ? fmt::format("{} is given, but it", value)
                                         : fmt::format("`{}` is {}, but it", text, value),
                  value < lowest_ ? "least" : "most", value < lowest_ ? lowest_ : highest_);
}

absl::StatusOr<int64_t> FixedCount(std::string path, const std::string& text, const Names& names,
                                   int64_t lowest, int64_t highest) {
  ASSIGN_OR_RETURN(const Count count, Count::Parse(std::move(path), text, names, lowest, highest));
  return count.Value();
}

}  // namespace wgtune::plan
