#include <absl/strings/ascii.h>

#include "tests/fuzz/mutate.h"

namespace wgtune::fuzz {
namespace {

// clang-format off
constexpr const char* kVocabulary[] = {
    "n", "local_x", "local_y", "local_z", "subgroup", "subgroup_size", "tile", "-1", "0.5", "1e300",
    "nan", "inf", "true", "n * n", "n / (local_x - 2)", "local_x * local_y", "n << local_x",
    "n % local_y", "ceil_div(n, local_x)", "round_up(n, tile)", "round_down(n, 3)", "pow(n, 2)",
    "log2(n)", "next_pow2(n)", "abs(n)", "min(n, 1)", "max(n, 1)", "(n > 1 ? 2 : !n)",
    "(-9223372036854775807 - 1)", "0x7fffffffffffffff", "src", "dst", "0.0", "0.1", "@0", "@4",
    "id:0", "id:3", "src[1]", "r8", "rgba16f", "r32ui", "iota", "random", "[]", "{}", "[1, 2]",
    "count", "bytes", "extent", "format", "fill", "expect", "access", "same_as", "values", "value",
    "sampler", "descriptors", "type", "global", "groups", "offset", "guarded", "baseline", "budget",
    "tolerance", "options", "constants", "space", "where", "local", "sizes", "defines", "push",
};
// clang-format on

bool IsInWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

}  // namespace

std::string MutateText(std::string input, Dice& dice) {
  if (dice.Below(3) == 0) return dice.Scramble(std::move(input));
  size_t begin = dice.Below(input.size() + 1);
  size_t end = begin;
  while (begin > 0 && IsInWord(input[begin - 1])) --begin;
  while (end < input.size() && IsInWord(input[end])) ++end;
  input.replace(begin, end - begin,
                dice.Below(2) == 0 ? std::to_string(dice.Number()) : dice.Pick(kVocabulary));
  return input;
}

}  // namespace wgtune::fuzz
