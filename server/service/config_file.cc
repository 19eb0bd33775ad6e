#include "server/service/config_file.h"

#include <toml++/toml.h>

#include <fstream>
#include <map>

#include "kernel/status/errors.h"

namespace wgtune::service {
namespace {

absl::Status AddConfigValue(const toml::node& node, ConfigEntry& entry) {
  if (const auto* text = node.as_string()) {
    entry.values.push_back(text->get());
  } else if (const auto* whole = node.as_integer()) {
    entry.values.push_back(fmt::to_string(whole->get()));
  } else if (const auto* number = node.as_floating_point()) {
    entry.values.push_back(fmt::to_string(number->get()));
  } else if (const auto* flag = node.as_boolean()) {
    entry.values.push_back(fmt::to_string(flag->get()));
  } else if (const auto* list = node.as_array()) {
    for (const toml::node& element : *list) RETURN_IF_ERROR(AddConfigValue(element, entry));
  } else {
    return BadInput("{}: {}: expected a number, a string or a list; this file has no tables",
                    entry.place, entry.key);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ConfigEntry>> ReadConfigFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, path.string());
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    return BadInput("{} is a folder", path.string());
  toml::table table;
  try {
    table = toml::parse(file);
  } catch (const toml::parse_error& error) {
    return BadInput("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
  std::map<uint32_t, ConfigEntry> by_line;
  for (const auto& [key, node] : table) {
    const uint32_t line = key.source().begin.line;
    ConfigEntry entry = {std::string(key.str()), {}, fmt::format("{}:{}", path.string(), line)};
    RETURN_IF_ERROR(AddConfigValue(node, entry));
    by_line[line] = std::move(entry);
  }
  std::vector<ConfigEntry> entries;
  entries.reserve(by_line.size());
  for (auto& [line, entry] : by_line) entries.push_back(std::move(entry));
  return entries;
}

}  // namespace wgtune::service
