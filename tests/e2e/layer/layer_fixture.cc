#include "tests/e2e/layer/layer_fixture.h"

namespace wgtune::e2e {

ProcessOptions LayerTest::Options() const {
  ProcessOptions options = OptionsFor(daemon_);
  options.environment["TMPDIR"] = scratch_.path();
  return options;
}

Finished LayerTest::Under(Words command, const Words& program) const {
  command.emplace_back("--");
  command.insert(command.end(), program.begin(), program.end());
  return RunProgram(WgtuneCommand(command), Options());
}

Words LinesOf(const std::string& output, const std::string& prefix) {
  Words found;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(prefix)) found.push_back(line);
  }
  return found;
}

}  // namespace wgtune::e2e
