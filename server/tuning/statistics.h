#pragma once

#include <span>
#include <vector>

#include "wgtune/v1/job.pb.h"

// Order statistics only: timings have heavy tails, which would rule a mean.
namespace wgtune::tuning {

// Never empty, and all positive.
using Samples = std::span<const float>;

// The two middle values, which are one for an odd count. With few samples the low one gives a
// candidate the benefit of the doubt, and the high one denies it.
double LowMedian(Samples samples);
double HighMedian(Samples samples);
double Median(Samples samples);

// How many times faster `fast` is than `slow`: the ratio of their medians, with a 99% interval.
// That is the Mann-Whitney test's, which needs five samples each; with two to four it is Student's.
v1::Gain GainOf(Samples slow, Samples fast);

// Whether a gain is beyond the noise, and large enough to be worth a change.
bool IsReal(const v1::Gain& gain);

// Whether the later half of a series is at another level than the earlier half.
bool Drifted(Samples series);

// The relative spread of a timing, pooled over series of several levels.
class NoiseEstimate {
 public:
  // Series of fewer than three samples tell nothing, and are ignored.
  void Add(Samples series);
  // Like a standard deviation, but taken from the tail, so that frequent spikes count.
  double Or(double assumed) const;
  // The most by which a sample was held up beyond its series' median.
  double longest_stall() const { return longest_stall_; }

 private:
  std::vector<float> deviations_;
  double longest_stall_ = 0;
};

}  // namespace wgtune::tuning
