#include "server/search/reserve.h"

#include <algorithm>
#include <utility>

#include "server/search/features.h"

namespace wgtune::search {
namespace {

constexpr size_t kStockSize = 512;
// Limits on calls of Grid::allowed, which may take microseconds.
constexpr size_t kTriesPerEvaluation = 128;
constexpr size_t kTriesPerRestock = 1 << 15;
constexpr uint64_t kTriesPerHunt = 1 << 22;
// A draw takes the roundest of this many points.
constexpr int kDrawContestants = 16;

int CountRoundValues(const Grid& grid, const Point& point) {
  int count = 0;
  for (size_t p = 0; p < point.size(); ++p) count += IsRound(grid.values[p][point[p]]);
  return count;
}

}  // namespace

Reserve::Reserve(const Grid& grid, const History& history, Sampler& sampler)
    : grid_(grid), history_(history), sampler_(sampler) {}

void Reserve::Keep(std::vector<Point> points) {
  for (Point& point : points) {
    if (!history_.Contains(point)) stock_.push_back(std::move(point));
  }
  if (stock_.size() > kStockSize) stock_.erase(stock_.begin(), stock_.end() - kStockSize);
}

void Reserve::Restock(size_t tries) {
  Keep(sampler_.Scan(kStockSize / 2, tries));
  // A walk stays near its start, so it only makes up for what scans fail to find.
  const size_t known = stock_.size() + history_.size();
  if (stock_.size() >= kStockSize / 2 || known == 0) return;
  const size_t start = sampler_.Below(known);
  Keep(sampler_.Walk(start < stock_.size() ? stock_[start] : history_.point(start - stock_.size()),
                     kStockSize / 8, tries / 4));
}

const std::vector<Point>& Reserve::Refresh(size_t evaluations) {
  std::erase_if(stock_, [&](const Point& point) { return history_.Contains(point); });
  Restock(std::min(evaluations * kTriesPerEvaluation, kTriesPerRestock));
  return stock_;
}

std::optional<Point> Reserve::Draw() {
  if (exhausted_at_ == history_.size()) return std::nullopt;
  std::erase_if(stock_, [&](const Point& point) { return history_.Contains(point); });
  const uint64_t end = sampler_.position() + std::min(sampler_.period(), kTriesPerHunt);
  while (stock_.empty() && sampler_.position() < end) Restock(kTriesPerRestock);
  if (stock_.empty()) {
    exhausted_at_ = history_.size();
    return std::nullopt;
  }
  const Point* best = nullptr;
  for (int i = 0; i < kDrawContestants; ++i) {
    const Point& point = stock_[sampler_.Below(stock_.size())];
    if (!best || CountRoundValues(grid_, point) > CountRoundValues(grid_, *best)) best = &point;
  }
  return *best;
}

}  // namespace wgtune::search
