#include "client/cli/job/load_job.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "client/cli/job/files.h"
#include "kernel/digest/sha256.h"
#include "kernel/launch/expression.h"
#include "kernel/launch/job_limits.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr size_t kMaxSizeCombinations = 1000;
// Vulkan states the range of a buffer in 32 bits.
constexpr uint64_t kMaxInputBytes = uint64_t{4} << 30;

template <typename Map>
bool MentionsKeyOf(const std::string& text, const Map& map) {
  std::string words = text;
  std::ranges::replace_if(words, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, ' ');
  for (const absl::string_view word : absl::StrSplit(words, ' ')) {
    if (map.contains(std::string(word))) return true;
  }
  return false;
}

absl::StatusOr<std::vector<Sizes>> Extend(const std::vector<Sizes>& combinations,
                                          const std::string& name,
                                          const std::vector<std::string>& values) {
  if (combinations.size() * values.size() > kMaxSizeCombinations) {
    return BadInput("more than {} combinations of sizes; tune fewer at a time",
                    kMaxSizeCombinations);
  }
  std::vector<Sizes> extended;
  for (const Sizes& sizes : combinations) {
    for (const std::string& text : values) {
      ASSIGN_OR_RETURN(const int64_t value, EvaluateExpression(text, sizes));
      extended.emplace_back(sizes)[name] = value;
    }
  }
  return extended;
}

absl::StatusOr<v1::Data> AddInput(const std::filesystem::path& path, LoadedJob& job) {
  ASSIGN_OR_RETURN(const ArrayExtent array, FindArray(path));
  if (array.bytes > kMaxInputBytes) {
    return BadInput("{}: {} bytes is more than the limit of 4 GiB", path.string(), array.bytes);
  }
  Sha256Stream digest;
  RETURN_IF_ERROR(ReadInParts(path, array.offset, array.bytes, [&](std::string_view part) {
    digest.Add(part);
    return true;
  }));
  v1::Data data;
  data.set_sha256(digest.Finish());
  data.set_bytes(array.bytes);
  data.set_type(array.type);
  job.inputs[data.sha256()] = {path, array};
  return data;
}

// Errors start with a key's path.
absl::StatusOr<LoadedJob> LoadKeys(const JobFile& job, const Sizes& sizes) {
  LoadedJob loaded{.spec = job.spec};
  loaded.spec.mutable_sizes()->insert(sizes.begin(), sizes.end());
  Source source = job.source;
  for (auto& [name, text] : source.defines) {
    // Any other text, such as the name of a type, is the compiler's to read.
    if (!MentionsKeyOf(text, sizes)) continue;
    ASSIGN_OR_RETURN(const int64_t value,
                     Within("defines." + name, EvaluateExpression(text, sizes)));
    text = fmt::to_string(value);
  }
  ASSIGN_OR_RETURN(loaded.module, Within("kernel", Compile(source, job.spec)));
  loaded.spec.set_module_sha256(Sha256(loaded.module));
  RETURN_IF_ERROR(AddInputs(job, loaded));
  return loaded;
}

}  // namespace

absl::StatusOr<std::vector<Sizes>> SizesOf(const JobFile& job) {
  if (const auto few = CheckCount("sizes", job.sizes.size(), "names", kMaxJobSizes); !few.ok()) {
    return Locate(job, few);
  }
  std::vector<Sizes> combinations(1);
  for (auto pending = job.sizes; !pending.empty();) {
    // A size waits for those that it mentions. In a cycle, the evaluator names the culprit.
    auto next = std::ranges::find_if(pending, [&](const auto& size) {
      return std::ranges::none_of(
          size.second, [&](const std::string& text) { return MentionsKeyOf(text, pending); });
    });
    if (next == pending.end()) next = pending.begin();
    auto extended = Within("sizes." + next->first, Extend(combinations, next->first, next->second));
    if (!extended.ok()) return Locate(job, extended.status());
    combinations = *std::move(extended);
    pending.erase(next);
  }
  return combinations;
}

absl::Status AddInputs(const JobFile& job, LoadedJob& loaded) {
  auto& args = *loaded.spec.mutable_args();
  for (const auto& [name, path] : job.fill_files) {
    ASSIGN_OR_RETURN(*args[name].mutable_fill()->mutable_data(),
                     Within("args." + name + ".fill", AddInput(path, loaded)));
  }
  for (const auto& [name, path] : job.expect_files) {
    ASSIGN_OR_RETURN(*args[name].mutable_expect(),
                     Within("args." + name + ".expect", AddInput(path, loaded)));
  }
  return absl::OkStatus();
}

absl::StatusOr<LoadedJob> LoadJob(const JobFile& job, const Sizes& sizes) {
  absl::StatusOr<LoadedJob> loaded = LoadKeys(job, sizes);
  if (!loaded.ok()) return Locate(job, loaded.status());
  return loaded;
}

absl::StatusOr<LoadedJob> LoadOnlyJob(const JobFile& job) {
  ASSIGN_OR_RETURN(const std::vector<Sizes> combinations, SizesOf(job));
  if (combinations.size() > 1) {
    return BadInput("{} has {} problem sizes, but this takes one; choose it with --size NAME=VALUE",
                    job.path.string(), combinations.size());
  }
  return LoadJob(job, combinations[0]);
}

}  // namespace wgtune::cli
