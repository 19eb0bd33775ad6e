#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace wgtune {

// Gives a program two unlisted flags, --print-manual and --print-completion. They print its man
// page and its bash completion, made from the same definitions as its --help, and end the parsing
// as that does. `see_also` is the last section of the page.
void AddManualFlags(CLI::App& app, int section, const std::string& see_also);

}  // namespace wgtune
