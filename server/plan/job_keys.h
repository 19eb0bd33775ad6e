#pragma once

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <google/protobuf/map.h>

#include <algorithm>
#include <map>
#include <string>

namespace wgtune::plan {

// The path of a key within a table, as TOML writes it: args.src, or args."0.1".
inline std::string PathOf(const std::string& table, const std::string& key) {
  const bool bare = !key.empty() && std::all_of(key.begin(), key.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
  return bare ? fmt::format("{}.{}", table, key) : fmt::format("{}.\"{}\"", table, key);
}

// A proto map has no order, but plans and their errors must be the same every time.
template <typename Value>
std::map<std::string, Value> InKeyOrder(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

}  // namespace wgtune::plan
