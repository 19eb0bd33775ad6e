#include "server/tuning/slicer.h"

#include <algorithm>
#include <cmath>

#include "kernel/status/errors.h"

namespace wgtune::tuning {
namespace {

// Below this, the GPU runs candidates in full faster than they can be compiled.
constexpr double kShortestSlicedUs = 400;
// A shorter slice measures little but the launch.
constexpr double kShortestSliceUs = 100;
constexpr std::array kFractions = {1.0 / 4, 1.0 / 16, 1.0 / 64};
// For a slice that only serves as a bound.
constexpr double kBoundingFraction = 1.0 / 4;

struct Slice {
  Dims groups;
  double share;
  bool cuts_inner_axis;
};

// The first `fraction` or so of a launch: whole rows or planes, unless there are too few of them.
Slice SliceOf(const v1::Launch& launch, double fraction, bool inner_first = false) {
  const v1::Region& body = launch.regions(0);
  Slice slice{ToDims(body.groups()), 1, false};
  const Dims local = ToDims(body.local());
  bool outermost = true;
  for (int step = 0; step < 3 && slice.share > 1.5 * fraction; ++step) {
    const int axis = inner_first ? step : 2 - step;
    const double all = slice.groups[axis];
    if (all * local[axis] == 1) continue;
    slice.groups[axis] = std::ceil(all * fraction / slice.share);
    slice.share *= slice.groups[axis] / all;
    slice.cuts_inner_axis |= !outermost && slice.groups[axis] != all;
    outermost = false;
  }
  double invocations = 0;
  for (const v1::Region& region : launch.regions()) {
    invocations +=
        static_cast<double>(Volume(ToDims(region.groups())) * Volume(ToDims(region.local())));
  }
  slice.share = static_cast<double>(Volume(slice.groups) * Volume(local)) / invocations;
  return slice;
}

bool CanSlice(const worker::Workload& workload) {
  // Groups that know their number, or may wait for each other, must all run.
  const bool shares_memory = std::ranges::any_of(workload.memories(), [](const auto& memory) {
    return memory.access() == v1::IN_OUT || memory.access() == v1::SCRATCH;
  });
  const v1::Kernel& kernel = workload.kernel();
  return !kernel.reads_group_count() && (kernel.size_dependence().empty() || !shares_memory);
}

bool IsProportional(double overhead) { return overhead > 0.85 && overhead < 1.25; }

}  // namespace

absl::Status Slicer::Calibrate(const plan::Plan& plan, Roster& roster) {
  Entry& baseline = roster.baseline();
  const double whole_us = LowMedian(baseline.samples());
  if (whole_us < kShortestSlicedUs || !CanSlice(plan.workload())) return absl::OkStatus();

  std::vector<Slice> slices;
  std::vector<std::pair<Entry*, Dims>> trials;
  for (const double fraction : kFractions) {
    if (whole_us * fraction < kShortestSliceUs) break;
    for (const bool inner_first : {false, true}) {
      slices.push_back(SliceOf(baseline.launch, fraction, inner_first));
      trials.emplace_back(&baseline, slices.back().groups);
    }
  }
  ASSIGN_OR_RETURN(const std::vector<float> times, roster.TimeSlices(trials));
  const auto overhead = [&](size_t i) { return times[i] / slices[i].share / whole_us; };
  // Too few groups to fill the device take as long as all of them.
  if (times[0] > 0.6 * whole_us) return absl::OkStatus();

  fraction_ = kBoundingFraction;
  for (size_t i = 0; i < times.size() && IsProportional(overhead(i)); i += 2) {
    fraction_ = kFractions[i / 2];
    even_inner_ = (i == 0 || even_inner_) && IsProportional(overhead(i + 1));
    even_outer_ = true;
    overhead_ = overhead(i);
  }
  return absl::OkStatus();
}

absl::Status Slicer::Probe(const Entries& entries, Roster& roster) {
  std::vector<Slice> slices;
  std::vector<std::pair<Entry*, Dims>> trials;
  for (Entry* entry : entries) {
    if (Probed(*entry)) continue;
    probes_[entry->id] = std::nullopt;
    const Slice slice = SliceOf(entry->launch, fraction_);
    if (slice.share > 0.5 || entry->seeded || !entry->samples().empty()) continue;
    slices.push_back(slice);
    trials.emplace_back(entry, slice.groups);
  }
  if (trials.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<float> times, roster.TimeSlices(trials));
  for (size_t i = 0; i < trials.size(); ++i) {
    probes_[trials[i].first->id] = {times[i], slices[i].share,
                                    slices[i].cuts_inner_axis ? even_inner_ : even_outer_};
  }
  return absl::OkStatus();
}

std::optional<Slicer::Forecast> Slicer::ForecastOf(const Entry& entry, double stall_us) const {
  const auto found = probes_.find(entry.id);
  if (found == probes_.end() || !found->second) return std::nullopt;
  const Measured& slice = *found->second;
  const double likely_us = std::max(slice.time_us / slice.share / overhead_, slice.time_us);
  const double certain = std::max(1 - stall_us / slice.time_us, 0.0);
  if (!slice.even) return Forecast{likely_us, certain * slice.time_us};

  // Forecasts are trusted as far as they have come true, and never entirely.
  double trust = 0.7;
  if (outcomes_.size() >= 4) {
    const auto [least, most] = std::ranges::minmax(outcomes_);
    trust = std::min(least - (most - least) / 2, 0.95);
  }
  return Forecast{likely_us, certain * std::max(trust * likely_us, slice.time_us)};
}

void Slicer::Learn(const Entry& entry) {
  const std::optional<Forecast> forecast = ForecastOf(entry);
  if (forecast && entry.right() && probes_.at(entry.id)->even) {
    outcomes_.push_back(entry.samples().front() / forecast->likely_us);
  }
}

}  // namespace wgtune::tuning
