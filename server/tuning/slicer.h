#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/tuning/roster.h"

namespace wgtune::tuning {

// Predicts the time of a long kernel's candidates from the first part of their range.
//
// A slice never takes longer than the whole, which bounds any candidate from below. It is scaled up
// to the whole only if the baseline's slices have shown the cost to be even over the range.
class Slicer {
 public:
  struct Forecast {
    double likely_us;
    // What it can hardly beat.
    double least_us;
  };

  // Times slices of the baseline, if the kernel is long enough for slicing to pay and can be
  // sliced.
  absl::Status Calibrate(const plan::Plan& plan, Roster& roster);

  // Times a slice of those entries that have none yet and can be sliced.
  absl::Status Probe(const Entries& entries, Roster& roster);
  bool slicing() const { return fraction_ != 0; }
  bool Probed(const Entry& entry) const { return !slicing() || probes_.contains(entry.id); }

  // nullopt if it must be run in full to know anything. Its slice may have lost `stall_us`.
  std::optional<Forecast> ForecastOf(const Entry& entry, double stall_us = 0) const;

  // Notes how an entry's first full run compared with its forecast.
  void Learn(const Entry& entry);

 private:
  struct Measured {
    double time_us;
    // The share of the groups that ran.
    double share;
    bool even;
  };

  // The share of the range to run; 0 turns slicing off.
  double fraction_ = 0;
  // Whether time follows the share along the outermost axis, and along the others.
  bool even_outer_ = false;
  bool even_inner_ = false;
  // The baseline's time per share in a slice, over that in a full run.
  double overhead_ = 1;
  std::map<uint32_t, std::optional<Measured>> probes_;
  // Full time over forecast, for entries that have both.
  std::vector<double> outcomes_;
};

}  // namespace wgtune::tuning
