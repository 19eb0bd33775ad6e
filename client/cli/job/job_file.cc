#include "client/cli/job/job_file.h"

#include "client/cli/job/files.h"
#include "client/cli/job/job_keys.h"
#include "client/cli/job/printable.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr uint64_t kMaxJobFileBytes = 4 << 20;

// The parser recurses once for each part of a dotted key, with no limit of its own.
absl::Status CheckKeyDepth(const std::filesystem::path& path, std::string_view text) {
  constexpr int kMostKeyParts = 1000;
  int line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') ++line;
    if (c == '\n' || c == ',') dots = 0;
    if (c == '.' && ++dots == kMostKeyParts) {
      return BadInput("{}:{}: a dotted key may have at most {} parts", path.string(), line,
                      kMostKeyParts);
    }
  }
  return absl::OkStatus();
}

// The line of the longest key that the message starts with, or 0.
uint32_t LineOf(const JobFile& job, std::string message) {
  // The daemon quotes a key as TOML does: args."0.1".count.
  std::erase(message, '"');
  const size_t path_end = message.find(": ");
  if (path_end == std::string::npos) return 0;
  for (size_t end = path_end; end != 0 && end != std::string::npos;
       end = message.find_last_of(".[", end - 1)) {
    const auto line = job.lines.find(message.substr(0, end));
    if (line != job.lines.end()) return line->second;
  }
  return 0;
}

}  // namespace

absl::StatusOr<JobFile> ReadJobFile(const std::filesystem::path& path) {
  JobFile job{.path = path};
  job.spec.set_name(Printable(path.stem().string()));
  if (IsKernelFile(path)) {
    RETURN_IF_ERROR(SizeOfFile(path).status());
    job.source.path = path;
    return job;
  }
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxJobFileBytes));
  RETURN_IF_ERROR(CheckKeyDepth(path, text));
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    if (path.extension() != ".toml") {
      return BadInput("{}: neither a job file (.toml) nor a kernel ({})", path.string(),
                      kKernelExtensions);
    }
    return BadInput("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
  RETURN_IF_ERROR(Locate(job, ReadJobKeys(TomlValue(table, job.lines), job)));
  return job;
}

absl::Status Locate(const JobFile& job, const absl::Status& error) {
  if (absl::IsUnavailable(error)) return error;
  const std::string message = MessageOf(error);
  // With no job file, an error in the kernel needs neither a key nor a second name.
  if (const std::string key = "kernel: "; job.path == job.source.path && message.starts_with(key) &&
                                          message.find(job.path.string()) != std::string::npos) {
    return {error.code(), message.substr(key.size())};
  }
  const uint32_t line = LineOf(job, message);
  return Within(line == 0 ? job.path.string() : fmt::format("{}:{}", job.path.string(), line),
                error);
}

}  // namespace wgtune::cli
