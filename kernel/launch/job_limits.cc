#include "kernel/launch/job_limits.h"

#include "kernel/status/errors.h"

namespace wgtune {
namespace {

constexpr size_t kMaxTableKeys = 4096;
constexpr size_t kMaxTunedConstants = 64;
constexpr size_t kMaxListValues = 100'000;
constexpr size_t kMaxMemberValues = 65'536;
constexpr size_t kMaxConditions = 256;
// Conditions are evaluated for every combination that a search looks at.
constexpr size_t kMaxConditionCharacters = 16'384;

absl::Status CheckSpaceLimits(const v1::Space& space) {
  RETURN_IF_ERROR(CheckCount("space.local", space.local_size(), "shapes", kMaxListValues));
  for (const auto& [path, count] : {std::pair("space.local_x", space.local_x_size()),
                                    {"space.local_y", space.local_y_size()},
                                    {"space.local_z", space.local_z_size()},
                                    {"space.subgroup", space.subgroup_size()}}) {
    RETURN_IF_ERROR(CheckCount(path, count, "values", kMaxListValues));
  }
  RETURN_IF_ERROR(
      CheckCount("space", space.constants_size(), "tuned constants", kMaxTunedConstants));
  for (const auto& [key, list] : space.constants()) {
    RETURN_IF_ERROR(CheckCount("space." + key, list.values_size(), "values", kMaxListValues));
  }
  RETURN_IF_ERROR(CheckCount("space.where", space.where_size(), "conditions", kMaxConditions));
  size_t characters = 0;
  for (const std::string& condition : space.where()) characters += condition.size();
  return CheckCount("space.where", characters, "characters", kMaxConditionCharacters);
}

absl::Status CheckMemberLimits(const std::string& path,
                               const google::protobuf::Map<std::string, v1::Values>& members) {
  RETURN_IF_ERROR(CheckCount(path, members.size(), "keys", kMaxTableKeys));
  size_t values = 0;
  for (const auto& [key, list] : members) values += list.values_size();
  return CheckCount(path, values, "values", kMaxMemberValues);
}

}  // namespace

absl::Status CheckCount(const std::string& path, uint64_t count, const char* things,
                        uint64_t limit) {
  if (count <= limit) return absl::OkStatus();
  return BadInput("{}: {} {} are over the limit of {}; use fewer", path, count, things, limit);
}

absl::Status CheckJobLimits(const v1::JobSpec& spec) {
  RETURN_IF_ERROR(CheckCount("sizes", spec.sizes_size(), "names", kMaxJobSizes));
  RETURN_IF_ERROR(
      CheckCount("max_evaluations", spec.max_evaluations(), "candidates", kMaxCandidates));
  RETURN_IF_ERROR(CheckCount("constants", spec.constants_size(), "keys", kMaxTableKeys));
  RETURN_IF_ERROR(CheckCount("baseline", spec.baseline().constants_size(), "tuned constants",
                             kMaxTunedConstants));
  RETURN_IF_ERROR(CheckCount("args", spec.args_size(), "keys", kMaxTableKeys));
  for (const auto& [key, arg] : spec.args()) {
    RETURN_IF_ERROR(CheckMemberLimits("args." + key + ".values", arg.values()));
    RETURN_IF_ERROR(CheckCount("args." + key + ".value", arg.value().values_size(), "values",
                               kMaxMemberValues));
  }
  RETURN_IF_ERROR(CheckMemberLimits("push", spec.push()));
  return CheckSpaceLimits(spec.space());
}

}  // namespace wgtune
