#pragma once

#include <string>
#include <vector>

namespace wgtune::cli {

// Text in aligned columns. Cells are data: whatever they hold, a row is one line.
class Table {
 public:
  // A heading that starts with '>' aligns its column to the right. Columns that stay empty are
  // left out, and so is the row of headings if they are all empty.
  explicit Table(const std::vector<std::string>& headings);

  void Add(std::vector<std::string> cells);
  size_t size() const { return rows_.size() - 1; }
  bool empty() const { return size() == 0; }
  std::string Render(const std::string& indent = "") const;

 private:
  struct Column {
    bool right = false;
    // Of the widest cell below the heading.
    size_t width = 0;
  };

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace wgtune::cli
