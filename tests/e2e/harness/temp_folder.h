#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wgtune::e2e {

// A fresh folder, removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  // Writes a file, with any folders in `name`, and returns its path.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

// Throws if the file cannot be read.
std::string ReadFile(const std::filesystem::path& path);

}  // namespace wgtune::e2e
