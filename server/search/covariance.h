#pragma once

#include <Eigen/Core>

namespace wgtune::search {

// How alike the scores of two points are, given their features: the kernel of a Gaussian process
// of unit variance, exp(-weighted distance), with a learned weight for each feature.
class Covariance {
 public:
  // Starts from the belief that all features matter alike.
  Covariance(Eigen::Index features, size_t parameters);

  // A row for each row of `a` and a column for each row of `b`; quickest if `a` is the longer.
  Eigen::MatrixXf Between(const Eigen::Ref<const Eigen::ArrayXXf>& a,
                          const Eigen::Ref<const Eigen::ArrayXXf>& b) const;

  // The variance of what the features cannot explain.
  float noise() const;

  // Moves the weights and the noise toward those that best explain `scores`, one for each row.
  void Fit(const Eigen::ArrayXXf& rows, const Eigen::VectorXf& scores);

 private:
  // Of the log of marginal likelihood times prior, with respect to `logs_`.
  Eigen::ArrayXf Gradient(const Eigen::ArrayXXf& rows, const Eigen::VectorXf& scores) const;

  // Logarithms of the features' weights, then of the noise.
  Eigen::ArrayXf prior_;
  Eigen::ArrayXf logs_;
};

}  // namespace wgtune::search
