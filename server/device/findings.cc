#include "server/device/findings.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"

namespace wgtune::device {
namespace {

float HalfToFloat(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

// The scalar that starts at byte `skip` of `words`.
std::string ScalarText(v1::Scalar type, uint64_t words, uint32_t skip) {
  if (words == (uint64_t{kPoison} << 32 | kPoison)) return "unwritten";
  const uint32_t unused = 64 - 8 * SizeOf(type);
  const uint64_t bits = words >> (8 * skip) << unused >> unused;
  if (type == v1::F16) return fmt::to_string(HalfToFloat(bits));
  if (type == v1::F32) return fmt::to_string(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (type == v1::F64) return fmt::to_string(std::bit_cast<double>(bits));
  if (IsSigned(type)) return fmt::to_string(static_cast<int64_t>(bits << unused) >> unused);
  return fmt::to_string(bits);
}

}  // namespace

double TypicalMagnitude(const Findings& findings) {
  // Leaving out the top octave of real data lowers the mean by far less than this.
  constexpr double kMostLift = 16;
  const auto mean = [](double sum, uint32_t groups) { return std::exp2(sum / groups - 127); };
  if (findings.exponent_groups == 0) return 0;
  const double all = mean(findings.exponent_sum, findings.exponent_groups);
  if (findings.lower_exponent_groups == 0) return all;
  return std::min(all,
                  kMostLift * mean(findings.lower_exponent_sum, findings.lower_exponent_groups));
}

std::string DescribeMismatch(const Findings& findings, const std::string& name, uint64_t bytes,
                             const ScalarMap& types) {
  const uint64_t word_start = uint64_t{findings.example_word} * 4;
  uint32_t skip = std::countr_zero(findings.example_value ^ findings.example_reference) / 8;
  const v1::Scalar type = types.TypeAt(word_start + skip);
  skip -= skip % SizeOf(type);
  return fmt::format("`{}` differs in {} of {} words: at byte {} it is {}, the reference {}", name,
                     findings.mismatches, CeilDiv(bytes, 4), word_start + skip,
                     ScalarText(type, findings.example_value, skip),
                     ScalarText(type, findings.example_reference, skip));
}

}  // namespace wgtune::device
