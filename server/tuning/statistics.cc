#include "server/tuning/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace wgtune::tuning {
namespace {

constexpr double kConfidence = 0.99;
constexpr double kNormalQuantile = 2.576;
// Below this, a gain is within what differs from one process or day to the next.
constexpr double kSmallestGain = 1.005;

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

}  // namespace

double LowMedian(Samples samples) { return Ranked(samples, (samples.size() - 1) / 2); }

double HighMedian(Samples samples) { return Ranked(samples, samples.size() / 2); }

double Median(Samples samples) { return (LowMedian(samples) + HighMedian(samples)) / 2; }

v1::Gain GainOf(Samples slow, Samples fast) {
  std::vector<float> ratios;
  for (const float a : slow) {
    for (const float b : fast) ratios.push_back(a / b);
  }
  const auto pairs = static_cast<double>(ratios.size());
  const double deviation =
      std::sqrt(pairs * static_cast<double>(slow.size() + fast.size() + 1) / 12);
  const auto outside =
      static_cast<size_t>(std::max(pairs / 2 - kNormalQuantile * deviation - 0.5, 0.0));

  v1::Gain gain;
  gain.set_ratio(Median(slow) / Median(fast));
  gain.set_low(std::min(Ranked(ratios, outside), gain.ratio()));
  gain.set_high(std::max(Ranked(ratios, ratios.size() - 1 - outside), gain.ratio()));
  gain.set_confidence(kConfidence);
  gain.set_samples(std::min(slow.size(), fast.size()));
  return gain;
}

bool IsReal(const v1::Gain& gain) { return gain.ratio() >= kSmallestGain && gain.low() > 1; }

bool IsUndecided(const v1::Gain& gain) { return gain.ratio() >= kSmallestGain && gain.low() <= 1; }

bool Drifted(Samples series) {
  constexpr double kSmallestDrift = 0.1;
  if (series.size() < 4) return false;
  const Samples early = series.first(series.size() / 2);
  const Samples late = series.last(series.size() / 2);
  const double shift =
      std::max(LowMedian(early) / HighMedian(late), LowMedian(late) / HighMedian(early)) - 1;
  // The steadier half sets the scale, since a steady slope spreads both.
  const double spread = std::min(RelativeSpread(early), RelativeSpread(late));
  return shift > std::max(kSmallestDrift, 3 * spread);
}

void NoiseEstimate::Add(Samples series) {
  if (series.size() < 3) return;
  const double median = HighMedian(series);
  bool skipped_median = false;
  for (const float sample : series) {
    if (sample == median && !std::exchange(skipped_median, true)) continue;
    deviations_.push_back(std::abs(sample / median - 1));
  }
}

double NoiseEstimate::Or(double assumed) const {
  if (deviations_.size() < 4) return assumed;
  // Four in five normal deviations are below 1.28.
  return std::max(Ranked(deviations_, (deviations_.size() - 1) * 4 / 5) / 1.28, 0.001);
}

}  // namespace wgtune::tuning
