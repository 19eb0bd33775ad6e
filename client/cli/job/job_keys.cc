#include "client/cli/job/job_keys.h"

#include <algorithm>

#include "client/cli/job/field_readers.h"
#include "client/cli/job/job_words.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

using Value = const TomlValue&;

template <typename T>
absl::Status Store(const absl::StatusOr<T>& result, T& target) {
  if (result.ok()) target = *result;
  return result.status();
}

absl::Status Store(const absl::StatusOr<std::vector<std::string>>& result, v1::Values& target) {
  if (result.ok()) target.mutable_values()->Assign(result->begin(), result->end());
  return result.status();
}

absl::StatusOr<std::filesystem::path> PathIn(const JobFile& job, Value value) {
  ASSIGN_OR_RETURN(const std::string text, value.Text());
  if (text.empty()) return value.Expected("a path");
  return job.path.parent_path() / text;
}

absl::Status ReadFill(Value value, const std::string& name, JobFile& job) {
  v1::Fill& fill = *(*job.spec.mutable_args())[name].mutable_fill();
  if (!value.node().is_table()) {
    ASSIGN_OR_RETURN(const std::string text, value.Scalar());
    if (text.ends_with(".npy")) return value.Bad(fmt::format("write {{ file = \"{}\" }}", text));
    if (text == "iota") {
      fill.set_iota(true);
    } else if (text == "random") {
      fill.mutable_random();
    } else {
      fill.set_value(text);
    }
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(
      ReadFields(value, *fill.mutable_random(),
                 {{"file", [&](Value v) { return Store(PathIn(job, v), job.fill_files[name]); }}}));
  if (job.fill_files.contains(name) && value.node().as_table()->size() > 1) {
    return value.Bad("give either `file`, or `min` and `max`");
  }
  return absl::OkStatus();
}

bool IsDigits(const std::string& key) {
  return !key.empty() && key.find_first_not_of("0123456789") == std::string::npos;
}

absl::Status ReadArg(Value arg, JobFile& job) {
  const std::string& name = arg.key();
  // TOML reads [args.0.1] as the table 1 in the table 0.
  if (const toml::table* table = arg.node().as_table();
      table != nullptr && IsDigits(name) && !table->empty() && table->cbegin()->second.is_table() &&
      IsDigits(std::string(table->cbegin()->first.str()))) {
    return arg.ForEachEntry([&](Value binding) { return ReadArg(binding.JoinedTo(arg), job); });
  }
  if (job.spec.args().count(name) != 0) return arg.Bad("this argument is given twice");
  return ReadFields(
      arg, (*job.spec.mutable_args())[name],
      {{"fill", [&](Value v) { return ReadFill(v, name, job); }},
       {"expect", [&](Value v) { return Store(PathIn(job, v), job.expect_files[name]); }}});
}

absl::Status ReadDefine(Value value, Source& source) {
  ASSIGN_OR_RETURN(std::string text, value.Scalar());
  if (value.node().is_boolean()) text = *value.Boolean() ? "1" : "0";
  // To a compiler, 2 and 2.0 have different types.
  if (value.node().is_floating_point() && text.find_first_of(".en") == std::string::npos) {
    text += ".0";
  }
  source.defines[value.key()] = text;
  return absl::OkStatus();
}

absl::Status ReadIncludes(Value value, JobFile& job) {
  const auto add = [&](Value v) {
    return Store(PathIn(job, v), job.source.include.emplace_back());
  };
  return value.node().is_array() ? value.ForEachElement(add) : add(value);
}

// Reads a value that the command line can give too.
template <typename Setter>
absl::Status ReadWords(Value value, Setter set, v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(const auto words, value.Scalars());
  const absl::Status status = set(words, spec);
  return status.ok() ? status : value.Bad(MessageOf(status));
}

absl::Status ReadBaseline(Value value, v1::Baseline& baseline) {
  return ReadFields(value, baseline, {{"constants", nullptr}}, [&](Value constant) {
    return Store(constant.Scalar(), (*baseline.mutable_constants())[constant.key()]);
  });
}

absl::Status ReadSpace(Value value, v1::Space& space) {
  return ReadFields(value, space, {{"constants", nullptr}}, [&](Value constant) {
    return Store(constant.Scalars(), (*space.mutable_constants())[constant.key()]);
  });
}

}  // namespace

absl::Status ReadJobKeys(const TomlValue& root, JobFile& job) {
  v1::JobSpec& spec = job.spec;
  const auto each = [](const TomlValue::Reader& read) -> TomlValue::Reader {
    return [read](Value table) { return table.ForEachEntry(read); };
  };
  RETURN_IF_ERROR(ReadFields(
      root, spec,
      {
          {"kernel", [&](Value v) { return Store(PathIn(job, v), job.source.path); }},
          {"defines", each([&](Value v) { return ReadDefine(v, job.source); })},
          {"include", [&](Value v) { return ReadIncludes(v, job); }},
          {"compiler_flags", [&](Value v) { return Store(v.Scalars(), job.source.flags); }},
          {"sizes", each([&](Value v) { return Store(v.Scalars(), job.sizes[v.key()]); })},
          {"guarded", [&](Value v) { return ReadWords(v, SetGuarded, spec); }},
          {"budget", [&](Value v) { return ReadWords(v, SetBudget, spec); }},
          {"baseline", [&](Value v) { return ReadBaseline(v, *spec.mutable_baseline()); }},
          {"args", each([&](Value v) { return ReadArg(v, job); })},
          {"space", [&](Value v) { return ReadSpace(v, *spec.mutable_space()); }},
          {"module_sha256", nullptr},
          {"budget_ms", nullptr},
      }));
  if (job.source.path.empty()) {
    return BadInput("kernel: missing; name the kernel's file, as in kernel = \"blur.comp\"");
  }
  return absl::OkStatus();
}

}  // namespace wgtune::cli
