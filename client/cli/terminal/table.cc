#include "client/cli/terminal/table.h"

#include <absl/strings/ascii.h>

#include "client/cli/job/printable.h"

namespace wgtune::cli {

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    columns_.push_back({.right = heading.starts_with('>')});
    rows_[0].push_back(heading.substr(columns_.back().right ? 1 : 0));
  }
}

void Table::Add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    columns_[i].width = std::max(columns_[i].width, WidthOf(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::string Table::Render(const std::string& indent) const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      if (columns_[i].width == 0) continue;
      const std::string padding(std::max(columns_[i].width, rows_[0][i].size()) - WidthOf(row[i]),
                                ' ');
      line += columns_[i].right ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty()) text += line + "\n";
  }
  return text;
}

}  // namespace wgtune::cli
