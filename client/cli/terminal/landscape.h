#pragma once

#include <string>
#include <vector>

#include "wgtune/v1/job.pb.h"

namespace wgtune::cli {

// What a job's candidates may differ in: "local_x", "local_y", "local_z", "subgroup", and then its
// tuned constants in order of name.
class Dimensions {
 public:
  explicit Dimensions(const v1::Job& job);

  const std::vector<std::string>& names() const { return names_; }
  // One for each name.
  std::vector<int64_t> ValuesOf(const v1::Candidate& candidate) const;

 private:
  std::vector<std::string> names_;
};

// Whether its output was checked, and matched.
bool IsRight(const v1::Candidate& candidate);

// The time to show for a candidate, or 0. That of a wrong answer would only tempt.
double ShownTime(const v1::Candidate& candidate);

// A job's candidates along the first two dimensions that vary, or the only one. Every further
// dimension is held at the value that the fastest has.
struct Landscape {
  struct Axis {
    // Empty for the second axis of a landscape that has one.
    std::string name;
    // Ascending.
    std::vector<int64_t> values;
    // How many of the slowest values were left out.
    size_t omitted = 0;
  };

  Axis across;
  Axis down;
  // By the index down, then across; null where the job has no candidate. They point into the job.
  std::vector<std::vector<const v1::Candidate*>> cells;
  // Such as "local_z=1 tile=4".
  std::string held;
  // The winner's time, or with no winner yet the fastest.
  double best_us = 0;
};

// Has no cells if there is nothing to compare. No axis has more than `most_values`; those of the
// winner and the baseline stay.
Landscape LandscapeOf(const v1::Job& job, size_t most_values);

}  // namespace wgtune::cli
