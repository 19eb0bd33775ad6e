#include "client/cli/job/source_mirror.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "client/cli/job/files.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxSourceBytes = 64 << 20;

// The file that a line includes, or nothing.
std::string IncludedBy(absl::string_view line) {
  for (const char* word : {"#", "include", ""}) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, word)) return "";
  }
  return line.empty() ? "" : std::string(line.substr(1, line.find_first_of("\">", 1) - 1));
}

// Adds a file and all that it might include to `texts`.
absl::Status CollectSources(const fs::path& path, const std::vector<fs::path>& include,
                            std::map<fs::path, std::string>& texts) {
  const auto [text, is_new] = texts.try_emplace(fs::absolute(path).lexically_normal());
  if (!is_new) return absl::OkStatus();
  ASSIGN_OR_RETURN(text->second, ReadFile(path, kMaxSourceBytes));
  std::vector<fs::path> folders = include;
  folders.push_back(path.parent_path());
  const std::string clean(WithoutByteOrderMark(text->second));
  for (const absl::string_view line : absl::StrSplit(clean, '\n')) {
    const std::string name = IncludedBy(line);
    if (name.empty()) continue;
    for (const fs::path& folder : folders) {
      if (SizeOfFile(folder / name).ok()) {
        RETURN_IF_ERROR(CollectSources(folder / name, include, texts));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

void SourceMirror::RemoveFolder::operator()(std::string* folder) const {
  std::error_code ignored;
  fs::remove_all(*folder, ignored);
  delete folder;
}

absl::StatusOr<SourceMirror> SourceMirror::Make(const Source& source) {
  SourceMirror mirror;
  mirror.source_ = source;
  std::map<fs::path, std::string> texts;
  RETURN_IF_ERROR(CollectSources(source.path, source.include, texts));
  bool marked = false;
  for (const auto& [path, text] : texts) marked |= WithoutByteOrderMark(text).size() < text.size();
  if (!marked) return mirror;

  std::string folder = fs::absolute(fs::temp_directory_path()) / "wgtune-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, folder);
  mirror.folder_.reset(new std::string(folder));
  const auto copy_of = [&](const fs::path& path) {
    return folder / fs::absolute(path).lexically_normal().relative_path();
  };
  for (const auto& [path, text] : texts) {
    fs::create_directories(copy_of(path).parent_path());
    RETURN_IF_ERROR(WriteFile(copy_of(path), WithoutByteOrderMark(text)));
  }
  mirror.source_.path = copy_of(source.path);
  for (fs::path& include : mirror.source_.include) include = copy_of(include);
  return mirror;
}

std::string SourceMirror::WithOriginalPaths(const std::string& compiler_output) const {
  return folder_ ? absl::StrReplaceAll(compiler_output, {{*folder_, ""}}) : compiler_output;
}

}  // namespace wgtune::cli
