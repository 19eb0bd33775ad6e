#pragma once

#include "tests/e2e/cli/cli_fixture.h"

namespace wgtune::e2e {

// Runs programs plainly and under wgtune, always above the validation layer.
class LayerTest : public CliTest {
 protected:
  // With temporary files in `scratch_`.
  ProcessOptions Options() const;
  Finished Plainly(const Words& program) const { return RunProgram(program, Options()); }
  // `command` is "record" or "exec", and its options.
  Finished Under(Words command, const Words& program) const;

  TempFolder scratch_;
};

// The lines of a program's output that start with `prefix`.
Words LinesOf(const std::string& output, const std::string& prefix);

}  // namespace wgtune::e2e
