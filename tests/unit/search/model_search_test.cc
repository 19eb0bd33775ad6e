#include "server/search/model_search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

namespace wgtune::search {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;
using Timing = std::function<std::optional<double>(const Point&)>;

bool Anything(const Point& /*point*/) { return true; }

// Every parameter has the values 1 to `values`.
Grid Cube(size_t parameters, size_t values, std::function<bool(const Point&)> allowed = Anything) {
  std::vector<double> axis(values);
  std::iota(axis.begin(), axis.end(), 1);
  return {std::vector(parameters, axis), std::move(allowed)};
}

// Least, at 1, where the indices are 2, 5, 8, 2, 5...; each parameter interacts with the next.
double Bowl(const Point& point) {
  double time = 1;
  double previous = 0;
  for (size_t p = 0; p < point.size(); ++p) {
    const double offset = point[p] - (2.0 + 3 * (p % 3));
    time += offset * offset + offset * previous / 2;
    previous = offset;
  }
  return time;
}

// The proposals of a search that is always a batch behind with its answers. Checks on the way
// that each is allowed and new.
std::vector<Point> Drive(const Grid& grid, const Timing& timing, size_t budget, size_t batch = 1,
                         uint64_t seed = 1) {
  ModelSearch search(grid, budget, seed);
  std::vector<Point> proposed;
  for (size_t told = 0; proposed.size() < budget;) {
    const std::vector<Point> points = search.Propose(std::min(batch, budget - proposed.size()));
    if (points.empty()) break;
    for (; told < proposed.size(); ++told) search.Tell(proposed[told], timing(proposed[told]));
    proposed.insert(proposed.end(), points.begin(), points.end());
  }
  EXPECT_TRUE(std::ranges::all_of(proposed, grid.allowed));
  EXPECT_THAT(std::set(proposed.begin(), proposed.end()), SizeIs(proposed.size()));
  return proposed;
}

double Fastest(const std::vector<Point>& points, const Timing& timing) {
  double best = std::numeric_limits<double>::infinity();
  for (const Point& point : points) best = std::min(best, timing(point).value_or(best));
  return best;
}

TEST(ModelSearchTest, FindsOnePointInAMillionAloneOrInBatches) {
  for (const size_t batch : {1, 8, 16}) {
    // At random, 200 tries reach the optimum or one of its 12 neighbors once in 400 runs.
    EXPECT_LE(Fastest(Drive(Cube(6, 10), Bowl, 200, batch), Bowl), 2) << batch;
  }
}

TEST(ModelSearchTest, LearnsThatMultiplesAreFast) {
  const Timing timing = [](const Point& point) {
    const double x = point[0] + 1;
    const double y = point[1] + 1;
    const double idle_lanes = std::fmod(x, 32) == 0 ? 0 : 3;
    return 1 + idle_lanes + std::abs(std::log(x / 160)) + std::abs(std::log(y / 24));
  };
  EXPECT_LT(Fastest(Drive(Cube(2, 256), timing, 100), timing), 1.1);
}

TEST(ModelSearchTest, SteersAwayFromFailures) {
  const Timing timing = [](const Point& point) -> std::optional<double> {
    if (point[0] + point[1] > 7) return std::nullopt;  // 64% of the grid, up to the optimum.
    return Bowl(point);
  };
  const std::vector<Point> points = Drive(Cube(4, 10), timing, 120);
  EXPECT_LE(Fastest(points, timing), 2);
  EXPECT_LT(std::ranges::count(points, std::optional<double>(), timing), 45);
}

TEST(ModelSearchTest, GoesOnWhenAnswersSayNothing) {
  for (const std::optional<double> time : {std::optional<double>(), {0.0}, {1.0}, {NAN}}) {
    EXPECT_THAT(Drive(Cube(3, 10), [&](const Point&) { return time; }, 60, 4), SizeIs(60));
  }
}

TEST(ModelSearchTest, ExhaustsASmallSpace) {
  // No allowed point is a neighbor of another, and there are more than the model holds.
  const Grid grid = Cube(3, 20, [](const Point& p) { return (p[0] + p[1] + p[2]) % 20 == 0; });
  EXPECT_THAT(Drive(grid, Bowl, 1000, 16), SizeIs(400));
  EXPECT_THAT(ModelSearch(grid, 10, 1).Propose(1000), SizeIs(400));
}

TEST(ModelSearchTest, HandlesGridsWithOnePointOrNone) {
  EXPECT_THAT(Drive(Cube(3, 1), Bowl, 10), SizeIs(1));
  EXPECT_THAT(Drive(Cube(0, 1), Bowl, 10), SizeIs(1));
  EXPECT_THAT(Drive(Cube(2, 9, [](const Point&) { return false; }), Bowl, 10), IsEmpty());
}

TEST(ModelSearchTest, StartsInAHugeSparseGridWithFewChecks) {
  int checks = 0;
  const Grid grid = Cube(9, 10, [&](const Point& p) {
    ++checks;
    return p[0] == p[3] && p[1] == p[4] && p[2] == p[5];
  });
  EXPECT_THAT(ModelSearch(grid, 200, 1).Propose(16), SizeIs(16));
  EXPECT_LT(checks, 100'000);

  EXPECT_LT(Fastest(Drive(grid, Bowl, 200, 8), Bowl), 4);  // Under 100 of a million are.
}

TEST(ModelSearchTest, SearchesAGridTooLargeToNumber) {
  EXPECT_THAT(Drive(Cube(24, 16), Bowl, 40, 8), SizeIs(40));
}

TEST(ModelSearchTest, SpreadsFromAToldPointWhereNoScanCouldFindOne) {
  const Grid grid = Cube(8, 100, [](const Point& p) { return std::ranges::max(p) < 3; });
  ModelSearch search(grid, 100, 1);
  search.Tell(Point(8, 0), 1);
  const std::vector<Point> points = search.Propose(16);
  EXPECT_THAT(points, SizeIs(16));
  EXPECT_TRUE(std::ranges::all_of(points, grid.allowed));
}

TEST(ModelSearchTest, TakesItsPointsFromAListIfThereIsOne) {
  const std::vector<Point> listed = {Point(8, 3), Point(8, 50), Point(8, 77)};
  Grid grid = Cube(8, 100, [&](const Point& p) { return std::ranges::count(listed, p) > 0; });
  grid.listed = listed;
  EXPECT_THAT(Drive(grid, Bowl, 10), testing::UnorderedElementsAreArray(listed));
}

TEST(ModelSearchTest, ResumesFromToldPointsAndTheirLatestTimes) {
  const Grid grid = Cube(1, 100);
  ModelSearch search(grid, 100, 1);
  for (uint32_t i = 0; i < 100; i += 2) search.Tell({i}, i);
  for (uint32_t i = 0; i < 100; i += 2) search.Tell({i}, std::abs(i - 71.0));
  const std::vector<Point> rest = search.Propose(100);
  ASSERT_THAT(rest, SizeIs(50));
  EXPECT_NEAR(rest[0][0], 71, 2);
  EXPECT_TRUE(std::ranges::all_of(rest, [](const Point& point) { return point[0] % 2 == 1; }));
}

TEST(ModelSearchTest, DependsOnTheSeedAndNotOnTheUnitOfTime) {
  const Grid grid = Cube(5, 10);
  const std::vector<Point> points = Drive(grid, Bowl, 60, 4, 7);
  EXPECT_EQ(Drive(grid, [](const Point& p) { return Bowl(p) * 1e9; }, 60, 4, 7), points);
  EXPECT_NE(Drive(grid, Bowl, 60, 4, 8), points);
}

}  // namespace
}  // namespace wgtune::search
