#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "kernel/launch/expression.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/status/errors.h"

namespace wgtune {

// Precedence climbing. Each step appends nodes and returns the index of its result.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const Names& names) : text_(text), names_(names) {}

  absl::StatusOr<Expression> Parse() && {
    if (text_.size() > Expression::kMaxLength) {
      return Fail(Expression::kMaxLength, "the length limit is passed");
    }
    RETURN_IF_ERROR(Conditional(0).status());
    if (Skip() < text_.size()) return Fail(at_, "expected an operator");
    std::vector<uint32_t>& used = result_.used_;
    std::sort(used.begin(), used.end());
    used.erase(std::unique(used.begin(), used.end()), used.end());
    result_.text_ = text_;
    return std::move(result_);
  }

 private:
  using Op = Expression::Op;
  using Index = absl::StatusOr<uint32_t>;

  struct Infix {
    std::string_view token;
    int precedence;
    Op op;
  };
  struct Function {
    std::string_view name;
    Op op;
    size_t arguments;
  };

  // `not` binds as in Python, more loosely than a comparison.
  static constexpr int kWordNotPrecedence = 3;
  // Longer tokens stand before their prefixes.
  static constexpr Infix kInfixes[] = {
      {"||", 1, Op::kOr},           {"or", 1, Op::kOr},         {"&&", 2, Op::kAnd},
      {"and", 2, Op::kAnd},         {"|", 3, Op::kBitOr},       {"^", 4, Op::kBitXor},
      {"&", 5, Op::kBitAnd},        {"==", 6, Op::kEqual},      {"!=", 6, Op::kNotEqual},
      {"<<", 8, Op::kShiftLeft},    {">>", 8, Op::kShiftRight}, {"<=", 7, Op::kLessEqual},
      {">=", 7, Op::kGreaterEqual}, {"<", 7, Op::kLess},        {">", 7, Op::kGreater},
      {"+", 9, Op::kAdd},           {"-", 9, Op::kSubtract},    {"*", 10, Op::kMultiply},
      {"/", 10, Op::kDivide},       {"%", 10, Op::kRemainder}};
  static constexpr int kOrderPrecedence = 7;
  static constexpr Function kFunctions[] = {
      {"min", Op::kMin, 2},           {"max", Op::kMax, 2},
      {"abs", Op::kAbs, 1},           {"ceil_div", Op::kCeilDiv, 2},
      {"round_up", Op::kRoundUp, 2},  {"round_down", Op::kRoundDown, 2},
      {"pow", Op::kPow, 2},           {"log2", Op::kLog2, 1},
      {"next_pow2", Op::kNextPow2, 1}};

  static bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_' || (c & 0x80) != 0; }

  absl::Status Fail(size_t position, std::string_view cause, std::string_view hint = {}) const {
    return Expression::ErrorAt(text_, position, cause, hint);
  }

  char At(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  uint32_t Skip() {
    while (absl::ascii_isspace(At(at_))) ++at_;
    return at_;
  }

  bool Sees(std::string_view token) {
    return text_.substr(Skip()).starts_with(token) &&
           !(InWord(token.back()) && InWord(At(at_ + token.size())));
  }

  bool Take(std::string_view token) {
    if (!Sees(token)) return false;
    at_ += token.size();
    return true;
  }

  absl::Status Expect(std::string_view token) {
    return Take(token) ? absl::OkStatus() : Fail(at_, fmt::format("expected `{}`", token));
  }

  uint32_t Add(const Expression::Node& node) {
    result_.nodes_.push_back(node);
    return result_.nodes_.size() - 1;
  }

  uint32_t AddNumber(uint32_t position, int64_t value) {
    return Add({.op = Op::kNumber, .position = position, .value = value});
  }

  Index Conditional(int depth) {
    ASSIGN_OR_RETURN(const uint32_t condition, Binary(1, depth));
    const uint32_t position = Skip();
    if (!Take("?")) return condition;
    ASSIGN_OR_RETURN(const uint32_t yes, Conditional(depth + 1));
    RETURN_IF_ERROR(Expect(":"));
    ASSIGN_OR_RETURN(const uint32_t no, Conditional(depth + 1));
    return Add({Op::kSelect, position, condition, yes, no});
  }

  Index Binary(int lowest, int depth) {
    ASSIGN_OR_RETURN(uint32_t left, Unary(depth));
    for (int previous = 0;;) {
      const uint32_t position = Skip();
      if (position == text_.size()) return left;
      const Infix* infix = std::find_if(std::begin(kInfixes), std::end(kInfixes),
                                        [&](const Infix& each) { return Sees(each.token); });
      if (infix == std::end(kInfixes) || infix->precedence < lowest) return left;
      // C would compare a truth value here, and silently accept everything.
      if (previous == kOrderPrecedence && infix->precedence == kOrderPrecedence) {
        return Fail(position, "a chain of comparisons", "join them with `and`");
      }
      previous = infix->precedence;
      at_ += infix->token.size();
      ASSIGN_OR_RETURN(const uint32_t right, Binary(infix->precedence + 1, depth));
      left = Add({infix->op, position, left, right});
    }
  }

  Index Unary(int depth) {
    const uint32_t position = Skip();
    if (depth > Expression::kMaxNesting) {
      return Fail(position, fmt::format("nesting deeper than {}", Expression::kMaxNesting));
    }
    const auto prefix = [&](Op op, const Index& operand) -> Index {
      return operand.ok() ? Add({op, position, *operand, *operand}) : operand;
    };
    if (Take("-")) return prefix(Op::kNegate, Unary(depth + 1));
    if (Take("!")) return prefix(Op::kNot, Unary(depth + 1));
    if (Take("not")) return prefix(Op::kNot, Binary(kWordNotPrecedence, depth + 1));
    if (Take("+")) return Unary(depth + 1);
    if (Take("(")) {
      ASSIGN_OR_RETURN(const uint32_t inner, Conditional(depth + 1));
      RETURN_IF_ERROR(Expect(")"));
      return inner;
    }
    while (InWord(At(at_)) || At(at_) == '.') ++at_;
    // A constant without a name is written "id:3".
    if (text_.substr(position, at_ - position) == "id" && At(at_) == ':' &&
        absl::ascii_isdigit(At(at_ + 1)) && !names_.fixed.contains("id")) {
      for (++at_; absl::ascii_isdigit(At(at_));) ++at_;
    }
    const std::string_view word = text_.substr(position, at_ - position);
    if (word.empty()) return Fail(position, "expected a number, a name or `(`");
    if (absl::ascii_isdigit(word[0]) || word[0] == '.') return Number(word, position);
    return Take("(") ? Call(word, position, depth) : Name(word, position);
  }

  Index Number(std::string_view word, uint32_t position) {
    const bool hexadecimal = word.starts_with("0x") || word.starts_with("0X");
    const char* end = word.data() + word.size();
    int64_t value = 0;
    const auto [stop, error] =
        std::from_chars(word.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    if (error == std::errc::result_out_of_range) return Fail(position, "64-bit overflow");
    if (error != std::errc() || stop != end) return Fail(position, "expected a whole number");
    return AddNumber(position, value);
  }

  Index Name(std::string_view word, uint32_t position) {
    const auto variable = std::find(names_.variables.begin(), names_.variables.end(), word);
    if (variable != names_.variables.end()) {
      const int64_t slot = variable - names_.variables.begin();
      result_.used_.push_back(slot);
      return Add({.op = Op::kVariable, .position = position, .value = slot});
    }
    if (const auto fixed = names_.fixed.find(word); fixed != names_.fixed.end()) {
      return AddNumber(position, fixed->second);
    }
    if (word == "true" || word == "false") return AddNumber(position, word == "true");
    std::vector<std::string> known = names_.variables;
    std::erase(known, "");
    for (const auto& [name, value] : names_.fixed) known.push_back(name);
    return Fail(position, fmt::format("unknown name `{}`", word),
                known.empty() ? "add it to `sizes`" : NameHint(word, known));
  }

  Index Call(std::string_view name, uint32_t position, int depth) {
    const Function* function =
        std::find_if(std::begin(kFunctions), std::end(kFunctions),
                     [&](const Function& each) { return each.name == name; });
    if (function == std::end(kFunctions)) {
      std::vector<std::string> known;
      for (const Function& each : kFunctions) known.emplace_back(each.name);
      return Fail(position, fmt::format("unknown function `{}`", name), NameHint(name, known));
    }
    std::vector<uint32_t> arguments;
    do {
      ASSIGN_OR_RETURN(arguments.emplace_back(), Conditional(depth + 1));
    } while (Take(","));
    RETURN_IF_ERROR(Expect(")"));
    const bool variadic = function->op == Op::kMin || function->op == Op::kMax;
    if (variadic ? arguments.size() < 2 : arguments.size() != function->arguments) {
      return Fail(position, fmt::format("`{}` takes {} but has {} arguments", name,
                                        function->arguments, arguments.size()));
    }
    uint32_t result = arguments[0];
    if (arguments.size() == 1) return Add({function->op, position, result, result});
    for (size_t i = 1; i < arguments.size(); ++i) {
      result = Add({function->op, position, result, arguments[i]});
    }
    return result;
  }

  std::string_view text_;
  const Names& names_;
  size_t at_ = 0;
  Expression result_;
};

absl::StatusOr<Expression> Expression::Parse(std::string_view text, const Names& names) {
  return ExpressionParser(text, names).Parse();
}

}  // namespace wgtune
