#include "client/cli/job/files.h"

#include <unistd.h>

#include <cstring>
#include <fstream>

#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

absl::Status FileError(const std::filesystem::path& path) {
  return BadInput("{}: {}", path.string(), std::strerror(errno));
}

}  // namespace

absl::StatusOr<uint64_t> SizeOfFile(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) return BadInput("{}: not a regular file", path.string());
  if (error) return BadInput("{}: {}", path.string(), error.message());
  return size;
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, uint64_t max_bytes) {
  ASSIGN_OR_RETURN(const uint64_t size, SizeOfFile(path));
  if (size > max_bytes) {
    return BadInput("{}: {} bytes is more than the limit of {} MiB", path.string(), size,
                    max_bytes >> 20);
  }
  std::string content;
  RETURN_IF_ERROR(ReadInParts(path, 0, size, [&](std::string_view part) {
    content += part;
    return true;
  }));
  return content;
}

absl::Status ReadInParts(const std::filesystem::path& path, uint64_t offset, uint64_t bytes,
                         const std::function<bool(std::string_view)>& take) {
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(offset)) return FileError(path);
  for (std::string part; bytes > 0; bytes -= part.size()) {
    part.resize(std::min<uint64_t>(bytes, 1 << 20));
    if (!file.read(part.data(), part.size())) {
      return file.eof() ? BadInput("{}: shrank while it was read", path.string()) : FileError(path);
    }
    if (!take(part)) break;
  }
  return absl::OkStatus();
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

void OutputFile::Discard::operator()(FILE* file) const {
  std::fclose(file);
  if (!draft.empty()) unlink(draft.c_str());
}

absl::StatusOr<OutputFile> OutputFile::Create(const std::filesystem::path& path) {
  static int drafts = 0;
  OutputFile output;
  output.path_ = path;
  // A device, a pipe or a link is written through, never replaced.
  std::error_code ignored;
  const std::filesystem::file_status target = std::filesystem::symlink_status(path, ignored);
  Discard discard;
  if (!exists(target) || is_regular_file(target)) {
    discard.draft = fmt::format("{}.{}-{}.part", path.string(), getpid(), drafts++);
  }
  output.file_ = {discard.draft.empty() ? std::fopen(path.c_str(), "wbe")
                                        : std::fopen(discard.draft.c_str(), "wbxe"),
                  discard};
  if (!output.file_) return FileError(path);
  return output;
}

absl::Status OutputFile::Write(std::string_view bytes) {
  const bool whole = std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size();
  return whole ? absl::OkStatus() : FileError(path_);
}

absl::Status OutputFile::Commit() {
  std::filesystem::path& draft = file_.get_deleter().draft;
  if (std::fflush(file_.get()) != 0) return FileError(path_);
  if (!draft.empty() && std::rename(draft.c_str(), path_.c_str()) != 0) return FileError(path_);
  draft.clear();
  return absl::OkStatus();
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
  RETURN_IF_ERROR(file.Write(bytes));
  return file.Commit();
}

}  // namespace wgtune::cli
