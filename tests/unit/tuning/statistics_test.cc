#include "server/tuning/statistics.h"

#include <gtest/gtest.h>

#include <random>

namespace wgtune::tuning {
namespace {

using Series = std::vector<float>;

Series Noisy(std::mt19937& random, size_t count, double level, double spread) {
  std::lognormal_distribution<double> noise(0, spread);
  Series series(count);
  for (float& sample : series) sample = static_cast<float>(level * noise(random));
  return series;
}

TEST(Statistics, MediansOfAnEvenCount) {
  const Series series = {4, 1, 100, 2};
  EXPECT_EQ(LowMedian(series), 2);
  EXPECT_EQ(HighMedian(series), 4);
  EXPECT_EQ(Median(series), 3);
}

TEST(Statistics, OneLuckySampleIsNoGain) {
  EXPECT_FALSE(IsReal(GainOf(Series{100, 101, 99, 100, 100}, Series{10, 101, 102, 100, 101})));
}

TEST(Statistics, AClearGainSurvivesASpike) {
  std::mt19937 random(1);
  Series fast = Noisy(random, 15, 50, 0.01);
  fast[3] = 5000;
  const v1::Gain gain = GainOf(Noisy(random, 15, 100, 0.01), fast);
  EXPECT_TRUE(IsReal(gain));
  EXPECT_NEAR(gain.ratio(), 2, 0.03);
}

TEST(Statistics, TheIntervalHoldsTheTruthAsOftenAsItSays) {
  std::mt19937 random(2);
  for (const size_t count : {2, 3, 4, 5, 15, 63}) {
    int misses = 0;
    for (int trial = 0; trial < 500; ++trial) {
      const v1::Gain gain = GainOf(Noisy(random, count, 150, 0.1), Noisy(random, count, 100, 0.1));
      misses += gain.low() > 1.5 || gain.high() < 1.5;
    }
    EXPECT_LE(misses, 10) << count;
  }
}

TEST(Statistics, AStepIsDriftButNoiseAndSpikesAreNot) {
  EXPECT_TRUE(Drifted(Series{100, 101, 100, 150, 151, 149}));
  EXPECT_TRUE(Drifted(Series{150, 151, 149, 100, 101}));
  EXPECT_FALSE(Drifted(Series{100, 101, 100, 100, 900, 101}));
  EXPECT_FALSE(Drifted(Series{100, 130, 80, 120, 90, 140}));
}

TEST(Statistics, NoiseIsPooledOverLevels) {
  std::mt19937 random(3);
  NoiseEstimate estimate;
  EXPECT_EQ(estimate.Or(0.5), 0.5);
  for (const double level : {5.0, 500.0, 50000.0}) estimate.Add(Noisy(random, 100, level, 0.03));
  EXPECT_NEAR(estimate.Or(0.5), 0.03, 0.006);
}

}  // namespace
}  // namespace wgtune::tuning
