#include "client/cli/terminal/landscape.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

constexpr size_t kFirstConstant = 4;

struct Placed {
  const v1::Candidate* candidate;
  std::vector<int64_t> values;
};

// The winner first, then those that are right, by time.
auto SpeedRank(const Placed& placed) {
  const v1::Candidate& candidate = *placed.candidate;
  return std::tuple(candidate.status() != v1::Candidate::BEST, !IsRight(candidate),
                    ShownTime(candidate) == 0, candidate.time_us());
}

// `ranked` has those to keep first.
Landscape::Axis AxisOf(const std::vector<Placed>& ranked, const Dimensions& dimensions,
                       size_t dimension, size_t most_values) {
  Landscape::Axis axis = {.name = dimensions.names()[dimension]};
  std::set<int64_t> seen;
  for (const Placed& placed : ranked) {
    const int64_t value = placed.values[dimension];
    if (seen.insert(value).second && seen.size() <= most_values) axis.values.push_back(value);
  }
  axis.omitted = seen.size() - axis.values.size();
  std::ranges::sort(axis.values);
  return axis;
}

}  // namespace

Dimensions::Dimensions(const v1::Job& job) : names_{"local_x", "local_y", "local_z", "subgroup"} {
  std::set<std::string> constants;
  for (const v1::Candidate& candidate : job.candidates()) {
    for (const auto& [name, value] : candidate.constants()) constants.insert(name);
  }
  names_.insert(names_.end(), constants.begin(), constants.end());
}

std::vector<int64_t> Dimensions::ValuesOf(const v1::Candidate& candidate) const {
  const Dims local = ToDims(candidate.local());
  std::vector<int64_t> values = {local[0], local[1], local[2], candidate.subgroup()};
  for (size_t i = kFirstConstant; i < names_.size(); ++i) {
    const auto found = candidate.constants().find(names_[i]);
    values.push_back(found == candidate.constants().end() ? 0 : found->second);
  }
  return values;
}

bool IsRight(const v1::Candidate& candidate) {
  return candidate.status() == v1::Candidate::BEST || candidate.status() == v1::Candidate::TIED ||
         candidate.status() == v1::Candidate::MEASURED;
}

double ShownTime(const v1::Candidate& candidate) {
  const bool timed = IsRight(candidate) || candidate.status() == v1::Candidate::SCREENED;
  return timed ? candidate.time_us() : 0;
}

Landscape LandscapeOf(const v1::Job& job, size_t most_values) {
  const Dimensions dimensions(job);
  std::vector<Placed> ranked;
  for (const v1::Candidate& each : job.candidates()) {
    ranked.push_back({&each, dimensions.ValuesOf(each)});
  }
  std::ranges::sort(ranked, {}, SpeedRank);
  if (ranked.size() < 2 || ShownTime(*ranked[0].candidate) <= 0) return {};

  Landscape landscape = {.best_us = ranked[0].candidate->time_us()};
  const std::vector<int64_t> best = ranked[0].values;
  std::vector<size_t> varied;
  for (size_t i = 0; i < best.size(); ++i) {
    const auto differs = [&](const Placed& placed) { return placed.values[i] != best[i]; };
    if (std::ranges::any_of(ranked, differs)) varied.push_back(i);
  }
  if (varied.empty()) return {};
  for (; varied.size() > 2; varied.erase(varied.begin() + 2)) {
    const size_t held = varied[2];
    std::erase_if(ranked, [&](const Placed& placed) { return placed.values[held] != best[held]; });
    landscape.held += fmt::format("{}{}={}", landscape.held.empty() ? "" : " ",
                                  dimensions.names()[held], best[held]);
  }
  const auto baseline =
      std::ranges::find(ranked, dimensions.ValuesOf(job.baseline()), &Placed::values);
  if (baseline != ranked.end()) std::rotate(ranked.begin(), baseline, baseline + 1);

  const bool flat = varied.size() == 1;
  landscape.across = AxisOf(ranked, dimensions, varied[0], most_values);
  landscape.down =
      flat ? Landscape::Axis{.values = {0}} : AxisOf(ranked, dimensions, varied[1], most_values);
  std::map<std::pair<int64_t, int64_t>, const v1::Candidate*> at;
  for (const Placed& placed : ranked) {
    at[{flat ? 0 : placed.values[varied[1]], placed.values[varied[0]]}] = placed.candidate;
  }
  for (const int64_t down : landscape.down.values) {
    std::vector<const v1::Candidate*>& row = landscape.cells.emplace_back();
    for (const int64_t across : landscape.across.values) row.push_back(at[{down, across}]);
  }
  return landscape;
}

}  // namespace wgtune::cli
