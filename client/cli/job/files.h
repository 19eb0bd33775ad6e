#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace wgtune::cli {

// Files that the user names. Errors are InvalidArgument and start with the path.

// Also checks that it is a regular file.
absl::StatusOr<uint64_t> SizeOfFile(const std::filesystem::path& path);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, uint64_t max_bytes);

// Hands `bytes` bytes from `offset` on to `take`, 1 MiB at a time, while it returns true.
absl::Status ReadInParts(const std::filesystem::path& path, uint64_t offset, uint64_t bytes,
                         const std::function<bool(std::string_view)>& take);

std::string_view WithoutByteOrderMark(std::string_view text);

// A file that takes the place of `path` only once it is whole, so that a failure loses nothing.
class OutputFile {
 public:
  static absl::StatusOr<OutputFile> Create(const std::filesystem::path& path);

  absl::Status Write(std::string_view bytes);
  // Call once, last.
  absl::Status Commit();

 private:
  struct Discard {
    std::filesystem::path draft;
    void operator()(FILE* file) const;
  };

  std::filesystem::path path_;
  std::unique_ptr<FILE, Discard> file_;
};

absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace wgtune::cli
