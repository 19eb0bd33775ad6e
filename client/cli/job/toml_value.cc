#include "client/cli/job/toml_value.h"

#include <algorithm>
#include <cmath>

#include "kernel/launch/nearest_name.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {

absl::Status TomlValue::Bad(const std::string& why) const { return BadInput("{}: {}", path_, why); }

absl::Status TomlValue::Expected(const std::string& what) const {
  return Bad(fmt::format("expected {}, found {}", what,
                         node_->is_table()     ? "a table"
                         : node_->is_array()   ? "a list"
                         : node_->is_string()  ? fmt::format("\"{}\"", *Text())
                         : node_->is_number()  ? *Scalar()
                         : node_->is_boolean() ? *Scalar()
                                               : "a date or time"));
}

absl::StatusOr<std::string> TomlValue::Text() const {
  if (!node_->is_string()) return Expected("a string in quotes");
  return node_->as_string()->get();
}

absl::StatusOr<bool> TomlValue::Boolean() const {
  if (!node_->is_boolean()) return Expected("true or false");
  return node_->as_boolean()->get();
}

absl::StatusOr<double> TomlValue::Number() const {
  if (node_->is_integer()) return static_cast<double>(node_->as_integer()->get());
  if (!node_->is_floating_point()) return Expected("a number");
  return node_->as_floating_point()->get();
}

absl::StatusOr<std::string> TomlValue::Scalar() const {
  if (node_->is_string()) return Text();
  if (node_->is_boolean()) return fmt::to_string(node_->as_boolean()->get());
  if (node_->is_integer()) return fmt::to_string(node_->as_integer()->get());
  if (!node_->is_floating_point()) return Expected("a number or an expression in quotes");
  // A whole float is written as an integer, so that `count = 1e6` works. Minus zero is not one.
  const double number = node_->as_floating_point()->get();
  return number == 0 && std::signbit(number) ? "-0.0" : fmt::to_string(number);
}

absl::StatusOr<std::vector<std::string>> TomlValue::Scalars() const {
  if (!node_->is_array()) {
    ASSIGN_OR_RETURN(std::string scalar, Scalar());
    return std::vector{std::move(scalar)};
  }
  // The API cannot tell an empty list from none, and the default would be a surprise.
  if (node_->as_array()->empty()) return Bad("the list is empty; fill it or leave the key out");
  std::vector<std::string> scalars;
  RETURN_IF_ERROR(ForEachElement([&](const TomlValue& element) -> absl::Status {
    ASSIGN_OR_RETURN(const auto more, element.Scalars());
    scalars.insert(scalars.end(), more.begin(), more.end());
    return absl::OkStatus();
  }));
  return scalars;
}

absl::Status TomlValue::ForEachElement(const Reader& read) const {
  if (!node_->is_array()) return Expected("a list in brackets");
  TomlValue element = *this;
  for (const toml::node& node : *node_->as_array()) {
    element.node_ = &node;
    RETURN_IF_ERROR(read(element));
  }
  return absl::OkStatus();
}

absl::Status TomlValue::ForEachEntry(const Reader& read) const {
  if (!node_->is_table()) return Expected("a table, such as { key = value }");
  std::vector<std::pair<uint32_t, TomlValue>> entries;
  for (const auto& [key, node] : *node_->as_table()) {
    TomlValue entry = *this;
    entry.node_ = &node;
    entry.key_ = key.str();
    entry.path_ = path_.empty() ? entry.key_ : path_ + "." + entry.key_;
    (*lines_)[entry.path_] = key.source().begin.line;
    entries.emplace_back(key.source().begin.line, std::move(entry));
  }
  // The first error should be the first in the file.
  std::ranges::sort(entries, {}, &std::pair<uint32_t, TomlValue>::first);
  for (const auto& [line, entry] : entries) RETURN_IF_ERROR(read(entry));
  return absl::OkStatus();
}

absl::Status TomlValue::ReadKeys(const std::vector<std::pair<std::string, Reader>>& known,
                                 const Reader& other) const {
  return ForEachEntry([&](const TomlValue& entry) {
    std::vector<std::string> names;
    for (const auto& [name, read] : known) {
      if (name == entry.key()) return read(entry);
      names.push_back(name);
    }
    return other ? other(entry) : entry.Bad("unknown key; " + NameHint(entry.key(), names));
  });
}

TomlValue TomlValue::JoinedTo(const TomlValue& parent) const {
  TomlValue joined = *this;
  joined.key_ = parent.key_ + "." + key_;
  return joined;
}

}  // namespace wgtune::cli
