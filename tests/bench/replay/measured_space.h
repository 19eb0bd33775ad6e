#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::replay {

// A tuning space of which every configuration has been timed.
struct MeasuredSpace {
  // As in search::Grid. A parameter that is not all numbers has the values 0, 1, 2...
  std::vector<std::vector<double>> values;
  std::vector<search::Point> rows;
  // For each row; nullopt where it failed.
  absl::flat_hash_map<search::Point, std::optional<double>> times;
  double optimum = 0;
};

// Reads CSV with a header, a column for each parameter, and last the time, which is empty where
// the configuration failed. Errors begin with `name` and the line.
absl::StatusOr<MeasuredSpace> ParseMeasuredSpace(const std::string& name, const std::string& csv);

}  // namespace wgtune::replay
