#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "server/search/grid.h"

namespace wgtune::search {

// Whether a value is zero or a power of two: the sizes that hardware tends to favor.
bool IsRound(double value);

// Describes points by numbers in which alike points are close; a difference of 1 or more in a
// feature is as unlike as can be. Each parameter is seen in several ways, since it is for the
// measurements to say which of them matter.
class Features {
 public:
  explicit Features(const Grid& grid);

  Eigen::Index size() const { return size_; }
  // How many parameters have more than one value.
  size_t parameters() const { return parameters_; }

  // A row for each point and a column for each feature.
  Eigen::ArrayXXf Of(std::span<const Point> points) const;

 private:
  // What a parameter adds to a feature, for each of its values.
  struct Term {
    Eigen::Index feature;
    size_t parameter;
    Eigen::ArrayXf by_value;
  };

  void AddParameter(size_t parameter, const std::vector<double>& values);
  void AddProduct(const Grid& grid, size_t first, size_t second);

  std::vector<Term> terms_;
  Eigen::Index size_ = 0;
  size_t parameters_ = 0;
};

}  // namespace wgtune::search
