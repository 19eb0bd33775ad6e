#pragma once

#include <google/protobuf/map.h>

#include <map>
#include <string>

namespace wgtune::plan {

// The path with which an error about a key of a table starts.
inline std::string PathOf(const std::string& table, const std::string& key) {
  return table + "." + key;
}

// A proto map has no order, but plans and their errors must be the same every time.
template <typename Value>
std::map<std::string, Value> InKeyOrder(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

}  // namespace wgtune::plan
