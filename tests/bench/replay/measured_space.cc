#include "tests/bench/replay/measured_space.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernel/status/errors.h"

namespace wgtune::replay {
namespace {

struct Record {
  size_t line;
  std::vector<absl::string_view> fields;
};

// A delimiter for absl::StrSplit.
struct CommaOutsideQuotes {
  static absl::string_view Find(absl::string_view text, size_t from) {
    for (bool quoted = false; from < text.size() && (quoted || text[from] != ','); ++from) {
      quoted ^= text[from] == '"';
    }
    return text.substr(from, 1);
  }
};

std::vector<Record> SplitRecords(absl::string_view csv) {
  std::vector<Record> records;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(csv, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    records.push_back({number, absl::StrSplit(line, CommaOutsideQuotes())});
    for (absl::string_view& field : records.back().fields) {
      field = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(field), "\""), "\"");
    }
  }
  return records;
}

std::optional<double> NumberIn(absl::string_view field) {
  double number = 0;
  if (!absl::SimpleAtod(field, &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

// Appends a parameter to the space and to each of its rows.
void AddParameter(const std::vector<Record>& records, size_t column, MeasuredSpace& space) {
  const bool numeric = std::ranges::all_of(
      records, [&](const Record& record) { return NumberIn(record.fields[column]).has_value(); });
  absl::flat_hash_map<absl::string_view, double> words;
  std::vector<double> cells;
  for (const Record& record : records) {
    const absl::string_view field = record.fields[column];
    cells.push_back(numeric ? *NumberIn(field)
                            : words.try_emplace(field, words.size()).first->second);
  }
  std::vector<double>& values = space.values.emplace_back(cells);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  for (size_t row = 0; row < cells.size(); ++row) {
    space.rows[row].push_back(std::ranges::lower_bound(values, cells[row]) - values.begin());
  }
}

absl::Status AddTime(const search::Point& row, absl::string_view field, MeasuredSpace& space) {
  const std::optional<double> time = NumberIn(field);
  if (!field.empty() && time.value_or(0) <= 0) {
    return BadInput("the time `{}` is not a positive number; leave it empty for a failure",
                    absl::Utf8SafeCHexEscape(field.substr(0, 40)));
  }
  if (!space.times.emplace(row, time).second) {
    return BadInput("an earlier row has the same parameters; keep one of the two");
  }
  if (time) space.optimum = std::min(space.optimum, *time);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MeasuredSpace> ParseMeasuredSpace(const std::string& name, const std::string& csv) {
  std::vector<Record> records = SplitRecords(csv);
  if (records.size() < 2) return BadInput("{}: no rows; give a header and at least one", name);
  const size_t columns = records[0].fields.size();
  if (columns < 2 || NumberIn(records[0].fields.back())) {
    return BadInput("{}:{}: not a header; name the parameters and then the time, between commas",
                    name, records[0].line);
  }
  records.erase(records.begin());
  for (const Record& record : records) {
    if (record.fields.size() == columns) continue;
    return BadInput("{}:{}: {} fields, but the header has {}; give one for each column", name,
                    record.line, record.fields.size(), columns);
  }

  MeasuredSpace space{.rows = std::vector<search::Point>(records.size()),
                      .optimum = std::numeric_limits<double>::infinity()};
  for (size_t column = 0; column + 1 < columns; ++column) AddParameter(records, column, space);
  for (size_t row = 0; row < records.size(); ++row) {
    RETURN_IF_ERROR(Within(fmt::format("{}:{}", name, records[row].line),
                           AddTime(space.rows[row], records[row].fields.back(), space)));
  }
  if (std::isinf(space.optimum)) {
    return BadInput("{}: no row has a time, so there is no optimum; times go in the last column",
                    name);
  }
  return space;
}

}  // namespace wgtune::replay
