#include "client/cli/job/job_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "client/cli/job/job_words.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

std::vector<std::string> SplitAtCommas(const std::string& text) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

void AssignStrings(const std::vector<std::string>& strings,
                   google::protobuf::RepeatedPtrField<std::string>* field) {
  field->Assign(strings.begin(), strings.end());
}

absl::Status ApplySizes(const std::vector<std::string>& assignments, JobFile& job) {
  std::vector<std::string> known;
  known.reserve(job.sizes.size());
  for (const auto& [name, values] : job.sizes) known.push_back(name);
  for (const std::string& text : assignments) {
    ASSIGN_OR_RETURN(const auto size, SplitAssignment("--size", text));
    // A mistyped name would tune the file's own size without a word.
    if (!known.empty() && !job.sizes.contains(size.first)) {
      return BadInput("--size: {} has no size `{}`; {}", job.path.string(), size.first,
                      NameHint(size.first, known));
    }
    job.sizes[size.first] = SplitAtCommas(size.second);
    job.lines["sizes." + size.first] = 0;
  }
  return absl::OkStatus();
}

absl::Status ApplyAssignments(const JobFlags& flags, JobFile& job) {
  for (const std::string& text : flags.defines) {
    ASSIGN_OR_RETURN(
        const auto define,
        SplitAssignment("--define", text.find('=') == std::string::npos ? text + "=1" : text));
    job.source.defines[define.first] = define.second;
    job.lines["defines." + define.first] = 0;
  }
  for (const std::string& text : flags.push) {
    ASSIGN_OR_RETURN(const auto push, SplitAssignment("--push", text));
    AssignStrings(SplitAtCommas(push.second),
                  (*job.spec.mutable_push())[push.first].mutable_values());
    job.lines["push." + push.first] = 0;
  }
  for (const std::string& text : flags.constants) {
    ASSIGN_OR_RETURN(const auto constant, SplitAssignment("--constant", text));
    (*job.spec.mutable_constants())[constant.first] = constant.second;
    job.lines["constants." + constant.first] = 0;
  }
  return ApplySizes(flags.sizes, job);
}

}  // namespace

absl::StatusOr<JobFile> ReadJob(const std::filesystem::path& path, const JobFlags& flags) {
  ASSIGN_OR_RETURN(JobFile job, ReadJobFile(path));
  v1::JobSpec& spec = job.spec;
  // An error in a flag's value must not point at the line that the flag replaced.
  const auto replaces = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) job.lines[key] = 0;
    return !value.empty();
  };
  if (replaces("name", flags.name)) spec.set_name(flags.name);
  if (replaces("entry", flags.entry)) spec.set_entry(flags.entry);
  if (replaces("global", flags.global)) {
    spec.clear_groups();
    AssignStrings(SplitList(flags.global), spec.mutable_global());
  }
  if (replaces("groups", flags.groups)) {
    spec.clear_global();
    AssignStrings(SplitList(flags.groups), spec.mutable_groups());
  }
  if (replaces("baseline.local", flags.baseline)) {
    AssignStrings(SplitList(flags.baseline), spec.mutable_baseline()->mutable_local());
  }
  if (replaces("guarded", flags.guarded)) {
    RETURN_IF_ERROR(Within("--guarded", SetGuarded(SplitAtCommas(flags.guarded), spec)));
  }
  if (replaces("budget", flags.budget)) {
    RETURN_IF_ERROR(Within("--budget", SetBudget({flags.budget}, spec)));
  }
  if (flags.evaluations != 0) spec.set_max_evaluations(flags.evaluations);
  if (flags.exhaustive) spec.set_exhaustive(true);
  job.source.include.insert(job.source.include.begin(), flags.include.begin(), flags.include.end());
  RETURN_IF_ERROR(ApplyAssignments(flags, job));
  return job;
}

absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(const std::string& flag,
                                                                    const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return BadInput("{}: expected NAME=VALUE, found \"{}\"", flag, text);
  }
  return std::pair(text.substr(0, equals), text.substr(equals + 1));
}

std::vector<std::string> SplitList(const std::string& text) {
  if (text.find_first_not_of("0123456789xX") != std::string::npos || text.starts_with('x')) {
    return SplitAtCommas(text);
  }
  return absl::StrSplit(text, absl::ByAnyChar("xX"));
}

std::optional<Dims> ParseLocalSize(const std::string& text) {
  std::vector<uint32_t> local;
  for (const std::string& axis : SplitList(text)) {
    if (!absl::SimpleAtoi(axis, &local.emplace_back()) || local.size() > 3) return std::nullopt;
  }
  return local.empty() ? std::nullopt : std::optional(ToDims(local));
}

}  // namespace wgtune::cli
