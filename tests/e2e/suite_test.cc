// The benchmark suite's script works against today's programs. No time is judged here.

#include <gmock/gmock.h>

#include "tests/e2e/harness/vulkan_environment.h"

namespace wgtune::e2e {
namespace {

using ::testing::ContainsRegex;

Finished RunSuite(std::vector<std::string> command) {
  command.insert(command.begin(), {SourcePath("tests/bench/suite.py"), "--bin",
                                   ProgramPath("wgtune").parent_path(), "--small", "--only=nbody"});
  return RunProgram(command, {.environment = ValidatedLavapipe()});
}

TEST(Suite, CountsEveryRunAgainstTheSweep) {
  const Finished suite = RunSuite({"--runs=2"});
  EXPECT_EQ(suite.status, 0) << suite.out << suite.err;
  EXPECT_THAT(suite.out, ContainsRegex("within 2% of the best: [0-2] of 2 runs"));
}

TEST(Suite, TimesACommandThatStartsItsOwnDaemon) {
  const Finished suite = RunSuite({"--runs=1", "--cold"});
  EXPECT_EQ(suite.status, 0) << suite.out << suite.err;
  EXPECT_THAT(suite.out, ContainsRegex("nbody +[0-9.]+ +[0-9.]+ .*from the submit to the pin"));
}

}  // namespace
}  // namespace wgtune::e2e
