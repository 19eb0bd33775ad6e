#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <vector>

#include "server/search/grid.h"
#include "wgtune/v1/job.pb.h"

namespace wgtune::plan {

class Launcher;
struct Shapes;

// The candidates of a job. Those returned have only local, subgroup and constants set.
class Space {
 public:
  // `where` is the job's key of that name.
  static absl::StatusOr<Space> Make(std::shared_ptr<const Launcher> launcher, Shapes shapes,
                                    const google::protobuf::RepeatedPtrField<std::string>& where);

  // Every candidate that meets `where`, if there are at most `limit`; else nullopt, quickly and in
  // bounded memory. Shapes that the job lists are included even if they are illegal, so that the
  // result can say so.
  std::optional<std::vector<v1::Candidate>> List(size_t limit) const;

  // The legal candidates as a grid, for a search. It refers to this space, which must outlive it.
  search::Grid AsGrid() const;
  v1::Candidate At(const search::Point& point) const;
  // nullopt for a candidate with a value that the grid lacks.
  std::optional<search::Point> PointOf(const v1::Candidate& candidate) const;

  // Every legal candidate of a small space; a seeded sample of a large one.
  std::vector<v1::Candidate> Sample() const;

 private:
  struct Definition;
  class Walk;

  std::shared_ptr<const Definition> definition_;
};

}  // namespace wgtune::plan
