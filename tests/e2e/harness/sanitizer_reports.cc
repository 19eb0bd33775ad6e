// Fails a test if any process that it started, however indirectly, made a sanitizer's report. A
// worker's crash would otherwise pass unseen, since the daemon recovers from it.

#include <gtest/gtest.h>

#include <fstream>
#include <optional>

#include "tests/e2e/harness/temp_folder.h"

namespace wgtune::e2e {
namespace {

class SanitizerReports : public testing::Environment {
 public:
  // This process has read its options already, so only its descendants write there.
  void SetUp() override {
    folder_.emplace();
    // Some of them run as other users.
    std::filesystem::permissions(folder_->path(), std::filesystem::perms::all);
    for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS"}) {
      const char* given = std::getenv(name);
      const std::string options = std::string(given != nullptr ? given : "") + ":log_path='" +
                                  (folder_->path() / "report").string() + "'";
      setenv(name, options.c_str(), 1);
    }
  }

  void TearDown() override {
    for (const auto& report : std::filesystem::directory_iterator(folder_->path())) {
      std::ifstream file(report.path());
      const std::string text(std::istreambuf_iterator<char>(file), {});
      // A process that is killed during its leak check leaves a mere remark.
      EXPECT_TRUE(text.find("ERROR: ") == std::string::npos &&
                  text.find("runtime error: ") == std::string::npos)
          << text;
    }
    folder_.reset();
  }

 private:
  std::optional<TempFolder> folder_;
};

[[maybe_unused]] const auto* const kSanitizerReports =
    testing::AddGlobalTestEnvironment(new SanitizerReports);

}  // namespace
}  // namespace wgtune::e2e
