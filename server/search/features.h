#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::search {

// Describes points by numbers in which alike points are close. A difference of 1 or more in a
// feature means "as unlike as can be".
class Features {
 public:
  explicit Features(const Grid& grid);

  Eigen::Index size() const { return std::ssize(columns_); }

  // A row for each point and a column for each feature.
  Eigen::ArrayXXf Of(std::span<const Point> points) const;

 private:
  struct Column {
    size_t parameter;
    std::vector<float> by_value;
  };
  std::vector<Column> columns_;
};

}  // namespace wgtune::search
