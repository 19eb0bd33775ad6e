#include "server/tuning/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace wgtune::tuning {
namespace {

constexpr double kConfidence = 0.99;
constexpr double kNormalQuantile = 2.576;
constexpr size_t kFewestRanked = 5;
// A sample this many times its median was held up, and is not just spread.
constexpr double kStall = 1.1;
// Below this, a gain is within what differs from one process or day to the next.
constexpr double kSmallestGain = 1.01;

double Ranked(Samples samples, size_t rank) {
  std::vector<float> copy(samples.begin(), samples.end());
  std::nth_element(copy.begin(), copy.begin() + rank, copy.end());
  return copy[rank];
}

// Scaled to the standard deviation of a normal distribution, relative to the median.
double RelativeSpread(Samples samples) {
  const double median = Median(samples);
  std::vector<float> deviations;
  for (const float sample : samples) deviations.push_back(std::abs(sample / median - 1));
  return 1.48 * Median(deviations);
}

struct Interval {
  double low;
  double high;
};

Interval RankInterval(Samples slow, Samples fast) {
  std::vector<float> ratios;
  for (const float a : slow) {
    for (const float b : fast) ratios.push_back(a / b);
  }
  const auto pairs = static_cast<double>(ratios.size());
  const double deviation =
      std::sqrt(pairs * static_cast<double>(slow.size() + fast.size() + 1) / 12);
  const auto outside =
      static_cast<size_t>(std::max(pairs / 2 - kNormalQuantile * deviation - 0.5, 0.0));
  return {Ranked(ratios, outside), Ranked(ratios, ratios.size() - 1 - outside)};
}

// On the logarithms of the first so many samples of each.
Interval StudentInterval(Samples slow, Samples fast) {
  // By the count of each, at 2 * count - 2 degrees of freedom.
  constexpr std::array<double, kFewestRanked> kQuantiles = {0, 0, 9.925, 4.604, 3.707};
  const size_t count = std::min(slow.size(), fast.size());
  if (count < 2) return {0, INFINITY};
  const auto n = static_cast<double>(count);
  double squares = 0;
  const auto mean_of = [&](Samples samples) {
    double mean = 0;
    for (const float sample : samples.first(count)) mean += std::log(double{sample}) / n;
    for (const float sample : samples.first(count))
      squares += std::pow(std::log(double{sample}) - mean, 2);
    return mean;
  };
  const double difference = mean_of(slow) - mean_of(fast);
  const double margin = kQuantiles[count] * std::sqrt(squares / (n - 1) / n);
  return {std::exp(difference - margin), std::exp(difference + margin)};
}

}  // namespace

double LowMedian(Samples samples) { return Ranked(samples, (samples.size() - 1) / 2); }

double HighMedian(Samples samples) { return Ranked(samples, samples.size() / 2); }

double Median(Samples samples) { return (LowMedian(samples) + HighMedian(samples)) / 2; }

v1::Gain GainOf(Samples slow, Samples fast) {
  v1::Gain gain;
  gain.set_ratio(Median(slow) / Median(fast));
  gain.set_confidence(kConfidence);
  gain.set_samples(std::min(slow.size(), fast.size()));
  const Interval interval =
      gain.samples() >= kFewestRanked ? RankInterval(slow, fast) : StudentInterval(slow, fast);
  gain.set_low(std::min(interval.low, gain.ratio()));
  gain.set_high(std::max(interval.high, gain.ratio()));
  return gain;
}

bool IsReal(const v1::Gain& gain) { return gain.ratio() >= kSmallestGain && gain.low() > 1; }

bool Drifted(Samples series) {
  constexpr double kSmallestDrift = 0.1;
  if (series.size() < 4) return false;
  const Samples early = series.first(series.size() / 2);
  const Samples late = series.last(series.size() / 2);
  const double shift =
      std::max(LowMedian(early) / HighMedian(late), LowMedian(late) / HighMedian(early)) - 1;
  const bool step = shift > 3 * std::min(RelativeSpread(early), RelativeSpread(late));
  const auto [early_min, early_max] = std::ranges::minmax(early);
  const auto [late_min, late_max] = std::ranges::minmax(late);
  const bool slope = early_max < late_min || late_max < early_min;
  return shift > kSmallestDrift && (step || slope);
}

void NoiseEstimate::Add(Samples series) {
  if (series.size() < 3) return;
  const double median = HighMedian(series);
  bool skipped_median = false;
  for (const float sample : series) {
    if (sample == median && !std::exchange(skipped_median, true)) continue;
    deviations_.push_back(std::abs(sample / median - 1));
    if (sample > kStall * median) longest_stall_ = std::max(longest_stall_, sample - median);
  }
}

double NoiseEstimate::Or(double assumed) const {
  if (deviations_.size() < 4) return assumed;
  // Four in five normal deviations are below 1.28.
  return std::max(Ranked(deviations_, (deviations_.size() - 1) * 4 / 5) / 1.28, 0.001);
}

}  // namespace wgtune::tuning
