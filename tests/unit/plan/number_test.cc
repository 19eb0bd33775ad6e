#include "server/plan/number.h"

#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

absl::StatusOr<uint64_t> BitsOf(const std::string& text, v1::Scalar type) {
  const absl::StatusOr<Number> number = Number::Parse("key", text, type, {.fixed = {{"n", 3}}});
  return number.ok() ? number->Bits({}) : number.status();
}

TEST(Number, EncodesEachType) {
  const std::tuple<const char*, v1::Scalar, uint64_t> cases[] = {
      {"true", v1::BOOL, 1},
      {"-128", v1::I8, 0x80},
      {"255", v1::U8, 0xff},
      {"-n", v1::I16, 0xfffd},
      {"-1", v1::I32, 0xffffffff},
      {"0xffffffff", v1::U32, 0xffffffff},
      {"1e6", v1::U32, 1000000},
      {"9007199254740993", v1::I64, 9007199254740993},
      {"18446744073709551615", v1::U64, UINT64_MAX},
      {"0.5", v1::F32, 0x3f000000},
      {"n", v1::F32, 0x40400000},
      {"-0.0", v1::F32, 0x80000000},
      {"-inf", v1::F32, 0xff800000},
      {"3.4028235e38", v1::F32, 0x7f7fffff},
      {"1", v1::F64, 0x3ff0000000000000},
      {"1", v1::F16, 0x3c00},
      {"-2.5", v1::F16, 0xc100},
      {"0", v1::F16, 0},
      {"0.1", v1::F16, 0x2e66},
      {"65504", v1::F16, 0x7bff},
      {"6e-8", v1::F16, 1},
      {"2049", v1::F16, 0x6800},
      {"2047.9", v1::F16, 0x6800}};
  for (const auto& [text, type, bits] : cases) {
    EXPECT_EQ(BitsOf(text, type).value_or(0xbad), bits) << text << " as " << TypeName(type);
  }
}

TEST(Number, RefusesWhatDoesNotFit) {
  const std::pair<const char*, v1::Scalar> cases[] = {
      {"2", v1::BOOL},    {"128", v1::I8},  {"-1", v1::U32},   {"1 << 32", v1::U32},
      {"0.5", v1::I32},   {"nan", v1::I32}, {"1e19", v1::I64}, {"-1", v1::U64},
      {"70000", v1::F16}, {"1e39", v1::F32}};
  for (const auto& [text, type] : cases) {
    EXPECT_THAT(std::string(BitsOf(text, type).status().message()),
                AllOf(StartsWith("key: "), HasSubstr("does not fit in " + TypeName(type))));
  }
}

TEST(Number, RefusesToRoundAQuotientForAFloat) {
  EXPECT_THAT(std::string(BitsOf("1 / n", v1::F32).status().message()), HasSubstr("whole numbers"));
  EXPECT_EQ(BitsOf("ceil_div(1, n)", v1::F32).value(), 0x3f800000);
}

TEST(Number, ReadsDefaultsBack) {
  EXPECT_EQ(IntegerOf(0xfffffffe, v1::I32), -2);
  EXPECT_EQ(IntegerOf(0xfffffffe, v1::U32), 0xfffffffe);
  EXPECT_EQ(IntegerOf(0x40400000, v1::F32), 3);
  EXPECT_EQ(IntegerOf(0xc200, v1::F16), -3);
  EXPECT_EQ(IntegerOf(0x3f000000, v1::F32), std::nullopt);
}

}  // namespace
}  // namespace wgtune::plan
