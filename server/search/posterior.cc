#include "server/search/posterior.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace wgtune::search {
namespace {

constexpr Eigen::Index kSpareTrials = 32;

// The mean of max(z + a standard normal variable, 0).
float MeanPositivePart(float z) {
  constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
  return z * std::erfc(-z * kRootHalf) / 2 +
         std::exp(-z * z / 2) * kRootHalf * std::numbers::inv_sqrtpi_v<float>;
}

}  // namespace

Posterior::Posterior(Covariance covariance, const Eigen::ArrayXXf& trials)
    : covariance_(std::move(covariance)),
      trials_(trials),
      weights_(Eigen::VectorXf::Zero(trials.rows())),
      candidates_(0, trials.cols()),
      projections_(0, trials.rows() + kSpareTrials) {
  Eigen::MatrixXf k = covariance_.Between(trials, trials);
  k.diagonal().array() += covariance_.noise();
  factor_ = k.llt().matrixL();
}

void Posterior::AddTrial(const Eigen::ArrayXXf& row) {
  const Eigen::Index n = trials_.rows();
  const Eigen::VectorXf known = covariance_.Between(trials_, row);
  const Eigen::VectorXf link = factor_.triangularView<Eigen::Lower>().solve(known);
  const float pivot = std::sqrt(std::max(1 - link.squaredNorm(), 0.0f) + covariance_.noise());
  trials_.conservativeResize(n + 1, Eigen::NoChange);
  trials_.row(n) = row;
  factor_.conservativeResize(n + 1, n + 1);
  factor_.row(n) << link.transpose(), pivot;
  weights_.conservativeResize(n + 1);
  weights_[n] = 0;

  if (n == projections_.cols()) projections_.conservativeResize(Eigen::NoChange, n + kSpareTrials);
  Eigen::VectorXf column = covariance_.Between(candidates_.topRows(count_), row);
  column.noalias() -= projections_.topLeftCorner(count_, n) * link;
  column /= pivot;
  projections_.col(n).head(count_) = column;
  variance_.head(count_) -= column.cwiseAbs2();
}

void Posterior::AddCandidates(const Eigen::ArrayXXf& rows) {
  const Eigen::Index added = rows.rows();
  if (count_ + added > candidates_.rows()) {
    const Eigen::Index capacity = 2 * (count_ + added);
    candidates_.conservativeResize(capacity, Eigen::NoChange);
    projections_.conservativeResize(capacity, Eigen::NoChange);
    mean_.conservativeResize(capacity);
    variance_.conservativeResize(capacity);
  }
  Eigen::MatrixXf block = covariance_.Between(trials_, rows);
  factor_.triangularView<Eigen::Lower>().solveInPlace(block);
  candidates_.middleRows(count_, added) = rows;
  projections_.block(count_, 0, added, trials_.rows()) = block.transpose();
  mean_.segment(count_, added) = block.transpose() * weights_;
  variance_.segment(count_, added) = 1 - block.colwise().squaredNorm().array();
  count_ += added;
}

void Posterior::SetScores(std::span<const std::optional<float>> scores) {
  int known = 0;
  best_ = 0;
  for (Eigen::Index i = 0; i < weights_.size(); ++i) {
    weights_[i] = 0;
    if (!scores[i]) continue;
    weights_[i] = (*scores[i] - factor_.row(i).head(i).dot(weights_.head(i))) / factor_(i, i);
    best_ = std::min(best_, *scores[i]);
    ++known;
  }
  amplitude_ = std::max(weights_.norm() / std::sqrt(std::max(known, 1) * 1.0f), 1e-3f);
  mean_.head(count_).noalias() = projections_.topLeftCorner(count_, weights_.size()) * weights_;
}

Eigen::ArrayXf Posterior::ExpectedImprovement(Eigen::Index first) const {
  const Eigen::Index size = count_ - first;
  const Eigen::ArrayXf deviation =
      amplitude_ * variance_.segment(first, size).array().max(1e-6f).sqrt();
  const Eigen::ArrayXf z = (best_ - mean_.segment(first, size).array()) / deviation;
  return deviation * z.unaryExpr(&MeanPositivePart);
}

}  // namespace wgtune::search
