#pragma once

#include <string>

namespace wgtune::service {

// Logs from `level` up, a name of spdlog's: to the journal, with priorities, if standard error
// leads there, and else to standard error.
void StartLogging(const std::string& level);

// Says why the daemon cannot run, whether or not logging has started.
void ReportFatal(const std::string& message);

}  // namespace wgtune::service
