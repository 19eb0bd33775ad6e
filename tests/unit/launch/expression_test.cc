#include "kernel/launch/expression.h"

#include <gmock/gmock.h>

#include "kernel/launch/nearest_name.h"

namespace wgtune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<int64_t> Result(const std::string& text) {
  return EvaluateExpression(
      text, std::map<std::string, int64_t>{{"n", 10}, {"width", 1920}, {"höhe", 3}});
}

std::string Complaint(const std::string& text) {
  const absl::Status status = Result(text).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << text;
  return std::string(status.message());
}

TEST(Expression, HasTheOperatorsAndPrecedenceOfC) {
  const std::pair<const char*, int64_t> cases[] = {{"1 + 2 * 3", 7},
                                                   {"(1 + 2) * 3", 9},
                                                   {"10 - 4 - 3", 3},
                                                   {"100 / 10 / 5", 2},
                                                   {"-7 / 2", -3},
                                                   {"-7 % 2", -1},
                                                   {"1 << 2 + 1", 8},
                                                   {"-8 >> 1", -4},
                                                   {"1 | 6 & 3 ^ 8", 11},
                                                   {"0x10 + 010", 26},
                                                   {"n <= 10", 1},
                                                   {"n < 10", 0},
                                                   {"n >= 11", 0},
                                                   {"n > 9", 1},
                                                   {"n != 10", 0},
                                                   {"1 < 2 == 3 < 4", 1},
                                                   {"1 || 0 && 0", 1},
                                                   {"!n", 0},
                                                   {"- -n", 10},
                                                   {"0 ? 1 : 0 ? 2 : 3", 3},
                                                   {"n > 5 and not n == 11 or false", 1},
                                                   {"true + true", 2},
                                                   {" höhe*n\t", 30},
                                                   {"9223372036854775807", INT64_MAX},
                                                   {"-1 << 63", INT64_MIN}};
  for (const auto& [text, value] : cases) EXPECT_EQ(Result(text).value_or(-99), value) << text;
}

TEST(Expression, HasFunctions) {
  const std::pair<const char*, int64_t> cases[] = {
      {"min(3, n, 2)", 2},
      {"max(3, n)", 10},
      {"abs(-n)", 10},
      {"ceil_div(n, 3)", 4},
      {"ceil_div(9, 3)", 3},
      {"ceil_div(-7, 2)", -3},
      {"round_up(1080, 16)", 1088},
      {"round_down(1080, 16)", 1072},
      {"round_down(-1, 4)", -4},
      {"pow(2, 62)", int64_t{1} << 62},
      {"pow(0, 0)", 1},
      {"log2(1023)", 9},
      {"next_pow2(1025)", 2048},
      {"next_pow2(64)", 64},
      {"ceil_div(9223372036854775807, 2)", int64_t{1} << 62}};
  for (const auto& [text, value] : cases) EXPECT_EQ(Result(text).value_or(-99), value) << text;
}

TEST(Expression, ReportsOverflowWhereItHappens) {
  EXPECT_EQ(Complaint("1 + n * pow(2, 62)"), "64-bit overflow at column 7 of `1 + n * pow(2, 62)`");
  for (const char* text :
       {"9223372036854775807 + 1", "9223372036854775808", "1 << 63", "pow(n, 19)", "-(-1 << 63)",
        "abs(-1 << 63)", "(-1 << 63) / -1", "(-1 << 63) - 1", "round_up(9223372036854775807, 2)",
        "next_pow2((1 << 62) + 1)"}) {
    EXPECT_THAT(Complaint(text), HasSubstr("overflow"));
  }
  EXPECT_EQ(Result("(-1 << 63) % -1").value(), 0);
}

TEST(Expression, ReportsUndefinedResultsOnlyWhereTheyAreReached) {
  EXPECT_THAT(Complaint("n / (n - 10)"), HasSubstr("division by zero at column 3"));
  EXPECT_THAT(Complaint("n % 0"), HasSubstr("division by zero"));
  EXPECT_THAT(Complaint("ceil_div(n, 0)"), HasSubstr("division by zero at column 1"));
  EXPECT_THAT(Complaint("1 << 64"), HasSubstr("shift"));
  EXPECT_THAT(Complaint("log2(0)"), HasSubstr("logarithm"));
  EXPECT_THAT(Complaint("pow(2, -1)"), HasSubstr("negative exponent"));
  EXPECT_EQ(Result("0 && 1 / 0").value(), 0);
  EXPECT_EQ(Result("1 || 1 / 0").value(), 1);
  EXPECT_EQ(Result("n ? 5 : 1 / 0").value(), 5);
}

TEST(Expression, ReportsBadSyntaxWithItsColumn) {
  EXPECT_THAT(Complaint(""), HasSubstr("expected a number, a name or `(` at column 1"));
  EXPECT_THAT(Complaint("(n + 1"), HasSubstr("expected `)` at column 7"));
  EXPECT_THAT(Complaint("n n"), HasSubstr("expected an operator at column 3"));
  EXPECT_THAT(Complaint("n = 1"), HasSubstr("expected an operator at column 3"));
  EXPECT_THAT(Complaint("n * 1.5"), HasSubstr("expected a whole number at column 5"));
  EXPECT_THAT(Complaint("n ? 1"), HasSubstr("expected `:`"));
  EXPECT_THAT(Complaint("ceil_div(n)"), HasSubstr("takes 2 but has 1"));
  EXPECT_THAT(Complaint("32 <= n <= 256"), HasSubstr("join them with `and`"));
}

TEST(Expression, SuggestsTheNearestName) {
  EXPECT_EQ(Complaint("n * widht"),
            "unknown name `widht` at column 5 of `n * widht`; did you mean `width`?");
  EXPECT_THAT(Complaint("ceildiv(n, 2)"), HasSubstr("did you mean `ceil_div`?"));
  EXPECT_THAT(Complaint("depth_of_field"), HasSubstr("known: `höhe`, `n`, `width`"));
  EXPECT_EQ(NearestName("N", {"m", "n"}), "n");
  EXPECT_EQ(NearestName("k", {"m", "n"}), "");
}

TEST(Expression, RefusesDeepNestingAndGreatLength) {
  const auto nested = [](int depth) {
    return std::string(depth, '(') + "1" + std::string(depth, ')');
  };
  EXPECT_EQ(Result(nested(Expression::kMaxNesting)).value(), 1);
  EXPECT_THAT(Complaint(nested(1000)), HasSubstr("nesting deeper than 64 at column 66"));
  EXPECT_THAT(Complaint(std::string(1000, '-') + "1"), HasSubstr("nesting"));
  std::string sum = "1";
  while (sum.size() + 2 <= Expression::kMaxLength) sum += "+1";
  EXPECT_EQ(Result(sum).value(), 2048);
  EXPECT_THAT(Complaint(sum + "+1"), HasSubstr("length limit"));
}

TEST(Expression, TakesVariablesAtEachEvaluation) {
  const Names names = {.fixed = {{"n", 12}}, .variables = {"unused", "tile", "id:3"}};
  const Expression expression = Expression::Parse("id:3 ? n / tile : tile", names).value();
  EXPECT_THAT(expression.used(), ElementsAre(1, 2));
  EXPECT_EQ(expression.TryEvaluate(std::array<int64_t, 3>{0, 4, 1}), 3);
  EXPECT_EQ(expression.TryEvaluate(std::array<int64_t, 3>{0, 4, 0}), 4);
  EXPECT_EQ(expression.TryEvaluate(std::array<int64_t, 3>{0, 0, 1}), std::nullopt);
  EXPECT_TRUE(Expression::Parse("n * 2", names)->IsFixed());
}

}  // namespace
}  // namespace wgtune
