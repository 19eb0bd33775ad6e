#include "server/search/covariance.h"

#include <Eigen/Cholesky>
#include <cmath>

namespace wgtune::search {
namespace {

constexpr int kFitSteps = 8;
constexpr float kPriorDeviation = 1;

auto Unlikeness(const Eigen::Ref<const Eigen::ArrayXXf>& rows, Eigen::Index feature, float value) {
  return (rows.col(feature) - value).abs().min(1.0f);
}

}  // namespace

Covariance::Covariance(Eigen::Index features) : prior_(features + 1) {
  prior_.setConstant(std::log(2.0f / (features + 1)));
  prior_[features] = std::log(0.01f);
  logs_ = prior_;
}

float Covariance::noise() const { return 1e-3f + std::exp(logs_[logs_.size() - 1]); }

Eigen::ArrayXXf Covariance::Distances(const Eigen::Ref<const Eigen::ArrayXXf>& a,
                                      const Eigen::Ref<const Eigen::ArrayXXf>& b) const {
  const Eigen::ArrayXf weights = logs_.exp();
  Eigen::ArrayXXf distances = Eigen::ArrayXXf::Zero(a.rows(), b.rows());
  for (Eigen::Index j = 0; j < b.rows(); ++j) {
    for (Eigen::Index f = 0; f < a.cols(); ++f) {
      distances.col(j) += weights[f] * Unlikeness(a, f, b(j, f));
    }
  }
  return distances;
}

Eigen::MatrixXf Covariance::Between(const Eigen::Ref<const Eigen::ArrayXXf>& a,
                                    const Eigen::Ref<const Eigen::ArrayXXf>& b) const {
  return (-Distances(a, b)).exp();
}

Eigen::ArrayXf Covariance::Gradient(const Eigen::ArrayXXf& rows,
                                    const Eigen::VectorXf& scores) const {
  const Eigen::Index n = rows.rows();
  const Eigen::MatrixXf identity = Eigen::MatrixXf::Identity(n, n);
  const Eigen::MatrixXf k = Between(rows, rows);
  const Eigen::MatrixXf inverse = (k + noise() * identity).llt().solve(identity);
  const Eigen::VectorXf alpha = inverse * scores;
  const float variance = std::max(alpha.dot(scores) / n, 1e-9f);
  const Eigen::MatrixXf slope = (alpha * alpha.transpose() / variance - inverse) / 2;
  const Eigen::ArrayXXf by_distance = -slope.array() * k.array();
  Eigen::ArrayXf gradient = Eigen::ArrayXf::Zero(logs_.size());
  for (Eigen::Index j = 0; j < n; ++j) {
    for (Eigen::Index f = 0; f < rows.cols(); ++f) {
      gradient[f] += (by_distance.col(j) * Unlikeness(rows, f, rows(j, f))).sum();
    }
  }
  gradient[rows.cols()] = slope.trace();
  return gradient * logs_.exp() - (logs_ - prior_) / (kPriorDeviation * kPriorDeviation);
}

void Covariance::Fit(const Eigen::ArrayXXf& rows, const Eigen::VectorXf& scores) {
  // Rprop: a step grows while its gradient keeps its sign, so nothing depends on scale.
  Eigen::ArrayXf steps = Eigen::ArrayXf::Constant(logs_.size(), 0.2f);
  Eigen::ArrayXf previous = Eigen::ArrayXf::Zero(logs_.size());
  for (int i = 0; i < kFitSteps; ++i) {
    const Eigen::ArrayXf signs = Gradient(rows, scores).sign();
    steps = (signs * previous < 0).select(steps * 0.5f, steps * 1.2f);
    logs_ += signs * steps;
    previous = signs;
  }
}

}  // namespace wgtune::search
