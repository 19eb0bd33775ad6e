#include "server/search/sampler.h"

#include <bit>
#include <utility>

namespace wgtune::search {
namespace {

constexpr uint64_t kMaxNumbered = uint64_t{1} << 62;
constexpr int64_t kNeighborsPerParameter = 32;

// A permutation of the integers below 2^bits, chosen by `key`: each step can be undone.
uint64_t Permute(uint64_t index, int bits, uint64_t key) {
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  for (int round = 0; round < 3; ++round) {
    index = (index + std::rotr(key, 21 * round)) * 0x9e3779b97f4a7c15 & mask;
    index ^= index >> (bits / 2 + 1);
  }
  return index;
}

}  // namespace

Sampler::Sampler(const Grid& grid, uint64_t seed) : grid_(grid), random_(seed), key_(random_()) {
  for (const auto& values : grid.values) {
    combinations_ =
        combinations_ > kMaxNumbered / values.size() ? 0 : combinations_ * values.size();
  }
}

bool Sampler::Advance(Point& point) {
  if (combinations_ == 0) {
    for (size_t p = 0; p < point.size(); ++p) point[p] = Below(grid_.values[p].size());
    return true;
  }
  if (position_ == combinations_) return false;
  // Permuting until the index is in range permutes the range itself.
  uint64_t index = position_++;
  do {
    index = Permute(index, std::bit_width(combinations_), key_);
  } while (index >= combinations_);
  for (size_t p = 0; p < point.size(); ++p) {
    point[p] = index % grid_.values[p].size();
    index /= grid_.values[p].size();
  }
  return true;
}

std::vector<Point> Sampler::Scan(size_t count, size_t tries) {
  std::vector<Point> found;
  Point point(grid_.values.size());
  for (; tries > 0 && found.size() < count && Advance(point); --tries) {
    if (grid_.allowed(point)) found.push_back(point);
  }
  return found;
}

std::vector<Point> Sampler::Walk(Point start, size_t count, size_t tries) {
  std::vector<Point> found;
  Point next;
  for (; tries > 0 && found.size() < count && !start.empty(); --tries) {
    next = start;
    for (uint32_t changes = 1 + Below(3); changes > 0; --changes) {
      const uint32_t p = Below(next.size());
      next[p] = Below(grid_.values[p].size());
    }
    if (next == start || !grid_.allowed(next)) continue;
    start = next;
    found.push_back(next);
  }
  return found;
}

std::vector<Point> Sampler::Neighbors(const Point& center) {
  std::vector<Point> found;
  for (size_t p = 0; p < center.size(); ++p) {
    const int64_t size = std::ssize(grid_.values[p]);
    Point point = center;
    const auto try_value = [&](int64_t index) {
      if (index < 0 || index >= size || index == center[p]) return;
      point[p] = index;
      if (grid_.allowed(point)) found.push_back(point);
    };
    if (size <= kNeighborsPerParameter) {
      for (int64_t index = 0; index < size; ++index) try_value(index);
      continue;
    }
    for (int64_t step = 1; step <= kNeighborsPerParameter / 4; ++step) {
      try_value(center[p] - step);
      try_value(center[p] + step);
      try_value(Below(size));
      try_value(Below(size));
    }
  }
  return found;
}

}  // namespace wgtune::search
