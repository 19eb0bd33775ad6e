#include "server/service/logging.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/systemd_sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace wgtune::service {
namespace {

// The variable alone is not enough: it is inherited by processes whose output goes elsewhere.
bool WritesToJournal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat found = {};
  return stream != nullptr && fstat(STDERR_FILENO, &found) == 0 &&
         fmt::format("{}:{}", found.st_dev, found.st_ino) == stream;
}

}  // namespace

void StartLogging(const std::string& level) {
  spdlog::set_default_logger(WritesToJournal() ? spdlog::systemd_logger_mt("wgtuned")
                                               : spdlog::stderr_logger_mt("wgtuned"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_level(spdlog::level::from_str(level));
}

void ReportFatal(const std::string& message) {
  // The journal reads a line's priority from such a prefix.
  fmt::print(stderr, "{}{}\n", WritesToJournal() ? "<3>" : "wgtuned: ", message);
}

}  // namespace wgtune::service
