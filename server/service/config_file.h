#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <vector>

namespace wgtune::service {

// One key of the configuration file. Keys are the names of flags, and values are what flags take.
struct ConfigEntry {
  std::string key;
  // Several only for a list.
  std::vector<std::string> values;
  // "FILE:LINE", with which errors start.
  std::string place;
};

// The entries of a TOML file, in order of their lines.
absl::StatusOr<std::vector<ConfigEntry>> ReadConfigFile(const std::filesystem::path& path);

}  // namespace wgtune::service
