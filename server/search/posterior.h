#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

#include "server/search/covariance.h"

namespace wgtune::search {

// What a Gaussian process believes of a growing list of candidates, given a growing list of
// trials. A trial narrows the belief as soon as it is added, before its score is known, which is
// what spreads a batch. Adding one takes time in proportion to candidates x trials.
class Posterior {
 public:
  // Trials and candidates are rows of features, and are numbered in the order of their arrival.
  Posterior(Covariance covariance, const Eigen::ArrayXXf& trials);

  void AddTrial(const Eigen::ArrayXXf& row);
  void AddCandidates(const Eigen::ArrayXXf& rows);

  // Gives each trial's score, lower being better and 0 average. A trial without one is taken to go
  // as the trials before it predict.
  void SetScores(std::span<const std::optional<float>> scores);

  // How far below the best score the candidates from `first` on are expected to fall.
  Eigen::ArrayXf ExpectedImprovement(Eigen::Index first) const;

 private:
  Covariance covariance_;
  Eigen::ArrayXXf trials_;
  Eigen::MatrixXf factor_;   // L, the lower Cholesky factor of the trials' covariance.
  Eigen::VectorXf weights_;  // L^-1 scores.
  float amplitude_ = 1;
  float best_ = 0;

  // These have spare rows and columns, so that growth seldom copies.
  Eigen::Index count_ = 0;
  Eigen::ArrayXXf candidates_;
  Eigen::MatrixXf projections_;  // For each candidate, L^-1 (its covariance with the trials).
  Eigen::VectorXf mean_;
  Eigen::VectorXf variance_;
};

}  // namespace wgtune::search
