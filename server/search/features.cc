#include "server/search/features.h"

#include <algorithm>
#include <cmath>

namespace wgtune::search {

Features::Features(const Grid& grid) {
  for (size_t p = 0; p < grid.values.size(); ++p) {
    const std::vector<double>& values = grid.values[p];
    if (values.size() == 1) continue;
    std::vector<float> identity, order, power_of_two;
    for (size_t i = 0; i < values.size(); ++i) {
      int exponent = 0;
      identity.push_back(i);
      order.push_back(i / (values.size() - 1.0));
      power_of_two.push_back(std::frexp(values[i], &exponent) == 0.5);
    }
    columns_.push_back({p, identity});
    if (values.size() == 2) continue;
    columns_.push_back({p, order});
    if (std::ranges::min(power_of_two) < std::ranges::max(power_of_two)) {
      columns_.push_back({p, power_of_two});
    }
  }
}

Eigen::ArrayXXf Features::Of(std::span<const Point> points) const {
  Eigen::ArrayXXf rows(points.size(), size());
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    for (Eigen::Index f = 0; f < size(); ++f) {
      rows(i, f) = columns_[f].by_value[points[i][columns_[f].parameter]];
    }
  }
  return rows;
}

}  // namespace wgtune::search
