#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/generated_enum_reflection.h>

#include <string>

#include "wgtune/v1/pin.pb.h"

// Values of the API as people read them.
namespace wgtune::cli {

// Three digits and a unit: "74.2 µs", "1.25 s". A time of 0 was not measured, and is "-".
std::string TimeText(double microseconds);
std::string BytesText(uint64_t bytes);
// "2.19x".
std::string RatioText(double ratio);
// Local time, to the minute.
std::string DateText(const google::protobuf::Timestamp& time);
// "1 pin", "2 pins".
std::string Counted(uint64_t count, const std::string& noun);
// "m=8 n=4096".
std::string SizesText(const google::protobuf::Map<std::string, int64_t>& sizes);
// "1920x1080", without the axes of 1 at the end.
std::string RangeText(const google::protobuf::RepeatedField<uint32_t>& range);
// What tells a pin from others of its name: range, sizes, fixed constants and options.
std::string ProblemText(const v1::Problem& problem);

// STORAGE_BUFFER is "storage buffer".
template <typename Enum>
std::string EnumText(Enum value) {
  const auto* known = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
  if (known == nullptr) return std::to_string(value);
  return absl::StrReplaceAll(absl::AsciiStrToLower(known->name()), {{"_", " "}});
}

}  // namespace wgtune::cli
