#include "server/search/covariance.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace wgtune::search {
namespace {

constexpr int kFitSteps = 8;
// The medians of log-normal priors of deviation 1. The weight is shared among the parameters.
constexpr float kPriorWeight = 0.6f;
constexpr float kPriorNoise = 0.01f;
// Keeps the covariance matrix positive definite in single precision.
constexpr float kLeastNoise = 1e-3f;
// Greater distances would only breed subnormal numbers, which are slow.
constexpr float kUnrelated = 16;

auto Unlikeness(const Eigen::Ref<const Eigen::ArrayXXf>& rows, Eigen::Index feature, float value) {
  return (rows.col(feature) - value).abs().min(1.0f);
}

}  // namespace

Covariance::Covariance(Eigen::Index features, size_t parameters) : prior_(features + 1) {
  prior_.setConstant(std::log(kPriorWeight / std::max<size_t>(parameters, 1)));
  prior_[features] = std::log(kPriorNoise);
  logs_ = prior_;
}

float Covariance::noise() const { return kLeastNoise + std::exp(logs_[logs_.size() - 1]); }

Eigen::MatrixXf Covariance::Between(const Eigen::Ref<const Eigen::ArrayXXf>& a,
                                    const Eigen::Ref<const Eigen::ArrayXXf>& b) const {
  const Eigen::ArrayXf weights = logs_.exp();
  Eigen::ArrayXXf distances = Eigen::ArrayXXf::Zero(a.rows(), b.rows());
  for (Eigen::Index j = 0; j < b.rows(); ++j) {
    for (Eigen::Index f = 0; f < a.cols(); ++f) {
      distances.col(j) += weights[f] * Unlikeness(a, f, b(j, f));
    }
  }
  return (-distances.min(kUnrelated)).exp();
}

Eigen::ArrayXf Covariance::Gradient(const Eigen::ArrayXXf& rows,
                                    const Eigen::VectorXf& scores) const {
  const Eigen::Index n = rows.rows();
  const Eigen::MatrixXf identity = Eigen::MatrixXf::Identity(n, n);
  const Eigen::MatrixXf k = Between(rows, rows);
  const Eigen::MatrixXf inverse = (k + noise() * identity).llt().solve(identity);
  const Eigen::VectorXf alpha = inverse * scores;
  // The most likely scale of the scores has a closed form, so it needs no steps of its own.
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
  return gradient * logs_.exp() - (logs_ - prior_);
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
