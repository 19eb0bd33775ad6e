#include "server/search/sampler.h"

#include <algorithm>
#include <bit>

namespace wgtune::search {
namespace {

// The period of a grid with too many combinations to number.
constexpr uint64_t kEndless = uint64_t{1} << 62;
constexpr int64_t kNeighborsPerParameter = 32;
constexpr size_t kMaxNeighbors = 64;
constexpr size_t kRepairsPerMove = 4;
constexpr size_t kMaxRepairs = 256;

uint64_t CountCombinations(const Grid& grid) {
  uint64_t count = 1;
  for (const auto& values : grid.values) {
    count = count > kEndless / values.size() ? kEndless : count * values.size();
  }
  return count;
}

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

Sampler::Sampler(const Grid& grid, uint64_t seed)
    : grid_(grid),
      random_(seed),
      key_(random_()),
      period_(grid.listed.empty() ? CountCombinations(grid) : grid.listed.size()) {}

void Sampler::Advance(Point& point) {
  uint64_t index = position_++ % period_;
  if (period_ == kEndless) {
    for (size_t p = 0; p < point.size(); ++p) point[p] = Below(grid_.values[p].size());
    return;
  }
  // Permuting until the index is in range permutes the range itself.
  do {
    index = Permute(index, std::bit_width(period_), key_);
  } while (index >= period_);
  if (!grid_.listed.empty()) {
    point = grid_.listed[index];
    return;
  }
  for (size_t p = 0; p < point.size(); ++p) {
    point[p] = index % grid_.values[p].size();
    index /= grid_.values[p].size();
  }
}

std::vector<Point> Sampler::Scan(size_t count, size_t tries) {
  std::vector<Point> found;
  Point point(grid_.values.size());
  for (tries = std::min<uint64_t>(tries, period_); tries > 0 && found.size() < count; --tries) {
    Advance(point);
    if (grid_.allowed(point)) found.push_back(point);
  }
  return found;
}

void Sampler::Mutate(Point& point) {
  const uint32_t p = Below(point.size());
  const size_t size = grid_.values[p].size();
  // Short steps get past limits on products; jumps get past demands for multiples.
  const size_t step = Below(2) == 0 ? 1 : size - 1;
  point[p] = Below(2) == 0 ? (point[p] + step) % size : Below(size);
}

std::vector<Point> Sampler::Walk(Point start, size_t count, size_t tries) {
  std::vector<Point> found;
  Point next;
  for (; tries > 0 && found.size() < count && !start.empty(); --tries) {
    next = start;
    for (uint32_t changes = 1 + Below(3); changes > 0; --changes) Mutate(next);
    if (next == start || !grid_.allowed(next)) continue;
    start = next;
    found.push_back(next);
  }
  return found;
}

std::vector<Point> Sampler::Neighbors(const Point& center) {
  std::vector<Point> found;
  std::vector<Point> blocked;
  for (size_t p = 0; p < center.size(); ++p) {
    const int64_t size = std::ssize(grid_.values[p]);
    Point point = center;
    const auto try_value = [&](int64_t index) {
      if (index < 0 || index >= size || index == center[p]) return;
      point[p] = index;
      (grid_.allowed(point) ? found : blocked).push_back(point);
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
  // A constraint that ties two parameters lets neither move alone.
  Point repaired;
  for (size_t i = 0; i < std::min(kRepairsPerMove * blocked.size(), kMaxRepairs); ++i) {
    repaired = blocked[Below(blocked.size())];
    Mutate(repaired);
    if (repaired != center && grid_.allowed(repaired)) found.push_back(repaired);
  }
  if (found.size() > kMaxNeighbors) {
    std::ranges::shuffle(found, random_);
    found.resize(kMaxNeighbors);
  }
  return found;
}

}  // namespace wgtune::search
