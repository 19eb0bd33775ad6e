#include "server/search/model_search.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "server/search/covariance.h"
#include "server/search/features.h"
#include "server/search/posterior.h"
#include "server/search/sampler.h"

namespace wgtune::search {
namespace {

constexpr size_t kSpread = 512;
constexpr size_t kLeaders = 8;
constexpr size_t kModelled = 256;
constexpr size_t kFitted = 128;

}  // namespace

class ModelSearch::State {
 public:
  State(Grid grid, uint32_t evaluations, uint64_t seed)
      : grid_(std::move(grid)),
        sampler_(grid_, seed),
        features_(grid_),
        covariance_(features_.size()),
        opening_(std::clamp(evaluations / 5, 2u, 10u)) {}

  std::vector<Point> Propose(size_t count) {
    std::vector<Point> batch;
    while (batch.size() < count) {
      std::optional<Point> point = told_ < opening_ ? Explore() : Choose();
      if (!point) point = Explore();
      if (!point) break;
      Begin(*point);
      batch.push_back(*std::move(point));
    }
    return batch;
  }

  void Tell(const Point& point, std::optional<double> time) {
    if (!index_.contains(point)) Begin(point);
    Trial& trial = trials_[index_[point]];
    told_ += !trial.time;
    trial.time = time.value_or(INFINITY);
    scored_ = false;
  }

 private:
  struct Trial {
    Point point;
    std::optional<double> time;
  };

  void Begin(const Point& point) {
    index_[point] = trials_.size();
    trials_.push_back({point, std::nullopt});
  }

  void Refill(size_t count, size_t tries) {
    std::erase_if(spread_, [&](const Point& point) { return index_.contains(point); });
    const auto keep = [&](std::vector<Point> points) {
      for (Point& point : points) {
        if (!index_.contains(point)) spread_.push_back(std::move(point));
      }
    };
    if (spread_.size() < count) keep(sampler_.Scan(count - spread_.size(), tries));
    if (spread_.size() < count && !trials_.empty()) {
      keep(sampler_.Walk(trials_.back().point, count - spread_.size(), tries / 4));
    }
  }

  std::optional<Point> Explore() {
    for (int i = 0; i < 256; ++i) {
      Refill(1, 4096);
      if (!spread_.empty()) return spread_.back();
    }
    return std::nullopt;
  }

  std::vector<size_t> Ranking() const {
    std::vector<size_t> order;
    for (size_t i = 0; i < trials_.size(); ++i) {
      if (trials_[i].time) order.push_back(i);
    }
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair(*trials_[i].time, i); });
    return order;
  }

  std::vector<std::optional<float>> Scores(const std::vector<size_t>& which) const {
    const std::vector<size_t> order = Ranking();
    std::vector<std::optional<float>> all(trials_.size()), scores;
    const double best = *trials_[order[0]].time;
    double sum = 0;
    for (size_t i : order) {
      const double time = *trials_[i].time;
      sum += *(all[i] = std::isinf(time) ? 0 : time == best ? -1 : -best / time);
    }
    for (size_t i : which) {
      scores.push_back(all[i] ? std::optional<float>(*all[i] - sum / order.size()) : std::nullopt);
    }
    return scores;
  }

  Eigen::ArrayXXf Rows(const std::vector<size_t>& which) const {
    std::vector<Point> points;
    for (size_t i : which) points.push_back(trials_[i].point);
    return features_.Of(points);
  }

  static std::vector<size_t> Thin(const std::vector<size_t>& order, size_t limit) {
    if (order.size() <= limit) return order;
    const size_t half = limit / 2;
    std::vector<size_t> kept(order.begin(), order.begin() + half);
    for (size_t i = 0; i < half; ++i)
      kept.push_back(order[half + i * (order.size() - half) / half]);
    return kept;
  }

  void Rebuild() {
    const std::vector<size_t> order = Ranking();
    const std::vector<size_t> fitted = Thin(order, kFitted);
    Eigen::VectorXf scores(fitted.size());
    std::ranges::transform(Scores(fitted), scores.begin(), [](auto score) { return *score; });
    covariance_.Fit(Rows(fitted), scores);
    modelled_ = Thin(order, kModelled);
    for (size_t i = trials_.size() - std::min<size_t>(trials_.size(), 64); i < trials_.size();
         ++i) {
      if (!trials_[i].time) modelled_.push_back(i);
    }
    posterior_.emplace(covariance_, Rows(modelled_));
    synced_ = trials_.size();
    rebuild_at_ = synced_ + std::clamp<size_t>(synced_ / 5, 4, 40);
    candidates_.clear();
    offered_.clear();
    expanded_.clear();
    spread_.erase(spread_.begin(), spread_.begin() + spread_.size() / 2);
    Refill(kSpread, 8192);
    Offer(spread_);
    scored_ = false;
  }

  void Offer(const std::vector<Point>& points) {
    const size_t first = candidates_.size();
    for (const Point& point : points) {
      if (!index_.contains(point) && offered_.insert(point).second) candidates_.push_back(point);
    }
    if (candidates_.size() == first) return;
    posterior_->AddCandidates(features_.Of(std::span(candidates_).subspan(first)));
  }

  bool Expand(const Point& center) {
    if (!expanded_.insert(center).second) return false;
    Offer(sampler_.Neighbors(center));
    return true;
  }

  std::optional<Point> Choose() {
    if (trials_.size() >= rebuild_at_) Rebuild();
    for (; synced_ < trials_.size(); ++synced_) {
      posterior_->AddTrial(Rows({synced_}));
      modelled_.push_back(synced_);
    }
    if (!scored_) {
      posterior_->SetScores(Scores(modelled_));
      const std::vector<size_t> order = Ranking();
      for (size_t i = 0; i < std::min(kLeaders, order.size()); ++i) Expand(trials_[order[i]].point);
      scored_ = true;
    }
    std::optional<Point> best;
    float best_gain = -1;
    size_t first = 0;
    for (int step = 0; step < 3; ++step) {
      const Eigen::ArrayXf gains = posterior_->ExpectedImprovement(first);
      for (Eigen::Index i = 0; i < gains.size(); ++i) {
        if (gains[i] <= best_gain || index_.contains(candidates_[first + i])) continue;
        best_gain = gains[i];
        best = candidates_[first + i];
      }
      first = candidates_.size();
      if (!best || step == 2 || !Expand(*best)) break;
    }
    return best;
  }

  Grid grid_;
  Sampler sampler_;
  Features features_;
  Covariance covariance_;
  size_t opening_;
  std::vector<Trial> trials_;
  absl::flat_hash_map<Point, size_t> index_;
  size_t told_ = 0;
  std::vector<Point> spread_;
  std::optional<Posterior> posterior_;
  std::vector<size_t> modelled_;
  std::vector<Point> candidates_;
  absl::flat_hash_set<Point> offered_, expanded_;
  size_t synced_ = 0;
  size_t rebuild_at_ = 0;
  bool scored_ = false;
};

ModelSearch::ModelSearch(Grid grid, uint32_t evaluations, uint64_t seed)
    : state_(std::make_unique<State>(std::move(grid), evaluations, seed)) {}

ModelSearch::~ModelSearch() = default;

std::vector<Point> ModelSearch::Propose(size_t count) { return state_->Propose(count); }

void ModelSearch::Tell(const Point& point, std::optional<double> time) {
  state_->Tell(point, time);
}

}  // namespace wgtune::search
