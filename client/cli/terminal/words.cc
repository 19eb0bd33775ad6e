#include "client/cli/terminal/words.h"

#include <absl/strings/str_join.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <map>

namespace wgtune::cli {
namespace {

std::string ThreeDigits(double value, const char* unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

}  // namespace

std::string TimeText(double microseconds) {
  if (microseconds <= 0) return "-";
  if (microseconds < 999.5) return ThreeDigits(microseconds, "µs");
  if (microseconds < 999.5e3) return ThreeDigits(microseconds / 1e3, "ms");
  if (microseconds < 120e6) return ThreeDigits(microseconds / 1e6, "s");
  if (microseconds < 7200e6) return ThreeDigits(microseconds / 60e6, "min");
  return ThreeDigits(microseconds / 3600e6, "h");
}

std::string BytesText(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr const char* kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = bytes / 1024.0;
  size_t unit = 0;
  for (; value >= 1024; value /= 1024) ++unit;
  return ThreeDigits(value, kUnits[unit]);
}

std::string RatioText(double ratio) { return fmt::format("{:.{}f}x", ratio, ratio < 10 ? 2 : 1); }

std::string DateText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

std::string Counted(uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string SizesText(const google::protobuf::Map<std::string, int64_t>& sizes) {
  return absl::StrJoin(std::map<std::string, int64_t>(sizes.begin(), sizes.end()), " ",
                       absl::PairFormatter("="));
}

std::string RangeText(const google::protobuf::RepeatedField<uint32_t>& range) {
  int axes = range.size();
  while (axes > 1 && range[axes - 1] == 1) --axes;
  return absl::StrJoin(range.begin(), range.begin() + axes, "x");
}

std::string ProblemText(const v1::Problem& problem) {
  std::vector<std::string> parts = {RangeText(problem.global()), SizesText(problem.sizes())};
  if (!problem.offset().empty()) parts.push_back("offset=" + absl::StrJoin(problem.offset(), ","));
  for (const v1::ConstantValue& constant : problem.constants()) {
    parts.push_back(fmt::format("id:{}={}", constant.id(), constant.bits()));
  }
  if (problem.options().robustness()) parts.emplace_back("robustness");
  if (problem.options().full_subgroups()) parts.emplace_back("full_subgroups");
  if (problem.options().protected_access()) parts.emplace_back("protected_access");
  std::erase(parts, "");
  return absl::StrJoin(parts, " ");
}

}  // namespace wgtune::cli
