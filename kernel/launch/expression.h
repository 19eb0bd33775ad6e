#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wgtune {

// The names that an expression may use.
struct Names {
  // Known when it is parsed.
  std::map<std::string, int64_t, std::less<>> fixed;
  // Given at each evaluation, in this order.
  std::vector<std::string> variables;
};

// Checked 64-bit integer arithmetic with C's operators and precedence; docs/job-file.md has the
// grammar. Every error is InvalidArgument and quotes the text and a column. Thread-safe.
class Expression {
 public:
  static constexpr size_t kMaxLength = 4096;
  static constexpr int kMaxNesting = 64;

  static absl::StatusOr<Expression> Parse(std::string_view text, const Names& names);

  // `variables` has a value for each of Names::variables, or may be empty if IsFixed().
  absl::StatusOr<int64_t> Evaluate(std::span<const int64_t> variables = {}) const;
  // The same without a message, and so without allocating.
  std::optional<int64_t> TryEvaluate(std::span<const int64_t> variables) const;

  // The indices of the variables that it uses, ascending.
  const std::vector<uint32_t>& used() const { return used_; }
  bool IsFixed() const { return used_.empty(); }
  const std::string& text() const { return text_; }

 private:
  friend class ExpressionParser;

  enum class Op : uint8_t {
    kNumber,
    kVariable,
    kSelect,
    kOr,
    kAnd,
    kBitOr,
    kBitXor,
    kBitAnd,
    kEqual,
    kNotEqual,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
    kShiftLeft,
    kShiftRight,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kRemainder,
    kNegate,
    kNot,
    kMin,
    kMax,
    kAbs,
    kCeilDiv,
    kRoundUp,
    kRoundDown,
    kPow,
    kLog2,
    kNextPow2,
  };

  // Operands are indices of earlier nodes; the last node is the root.
  struct Node {
    Op op;
    uint32_t position;
    uint32_t first = 0, second = 0, third = 0;
    int64_t value = 0;
  };

  struct Fault {
    const char* cause = nullptr;
    uint32_t position = 0;
  };

  static absl::Status ErrorAt(std::string_view text, size_t position, std::string_view cause,
                              std::string_view hint = {});
  // Returns the cause of a fault, or null. Unary operators ignore `b`.
  static const char* Apply(Op op, int64_t a, int64_t b, int64_t& result);
  int64_t Run(uint32_t index, std::span<const int64_t> variables, Fault& fault) const;

  std::string text_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> used_;
};

// Parses and evaluates over any map from name to number, such as JobSpec.sizes.
template <typename Sizes>
absl::StatusOr<int64_t> EvaluateExpression(std::string_view text, const Sizes& sizes) {
  Names names;
  for (const auto& [name, value] : sizes) names.fixed.emplace(name, value);
  const absl::StatusOr<Expression> expression = Expression::Parse(text, names);
  if (!expression.ok()) return expression.status();
  return expression->Evaluate();
}

}  // namespace wgtune
