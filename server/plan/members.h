#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "server/plan/parameters.h"
#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::plan {

// One scalar of a block or of the push constants, and its value.
struct Assignment {
  absl::StatusOr<v1::Patch> PatchFor(ChoiceView choice) const;

  uint32_t offset = 0;
  Number value;
};

// Collects the values that a job gives to the members of one block.
class Members {
 public:
  explicit Members(std::vector<v1::Field> fields);
  // The members of a buffer of `bytes` bytes, those of its array included.
  Members(const v1::BlockLayout& block, uint64_t bytes);

  // Marks where the address of a buffer is stored, which no job can set.
  void Reserve(uint32_t offset);

  // The name, or else "@offset", of each member.
  std::vector<std::string> Keys() const;
  // The same for those that nothing has set.
  std::vector<std::string> Unset() const;

  // `key` is a member's name, or "@offset", from where values run on through the scalars behind.
  absl::Status Set(const std::string& path, const std::string& key, const v1::Values& values,
                   const Names& names);
  // Sets each key of the table at `path`.
  absl::Status SetAll(const std::string& path,
                      const google::protobuf::Map<std::string, v1::Values>& table,
                      const Names& names);

  const std::vector<Assignment>& assignments() const { return assignments_; }

 private:
  struct Place {
    size_t field;
    uint64_t offset;
  };

  std::optional<size_t> Find(const std::string& name) const;
  // The first scalar at or behind an offset, of one field or of any.
  std::optional<Place> Next(uint64_t offset, std::optional<size_t> only) const;

  std::vector<v1::Field> fields_;
  std::vector<bool> set_;
  std::vector<uint32_t> reserved_;
  std::vector<Assignment> assignments_;
  // The offsets of the assignments.
  absl::flat_hash_set<uint64_t> taken_;
};

}  // namespace wgtune::plan
