// The two long runs that show that a daemon can be left running.

#include <absl/strings/numbers.h>
#include <absl/synchronization/mutex.h>
#include <gtest/gtest.h>

#include "tests/bench/endurance/endurance.h"
#include "tests/bench/service/own_vulkan.h"

int main(int argc, char** argv) {
  namespace bench = wgtune::bench;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool lavapipe = words.size() == 3 && words[2] == "--lavapipe";
  int count = 0;
  if (words.size() != (lavapipe ? 3 : 2) || (words[0] != "kills" && words[0] != "soak") ||
      !absl::SimpleAtoi(words[1], &count) || count <= 0) {
    fmt::print(stderr,
               "usage: wgtune-bench-endurance kills COUNT [--lavapipe]\n"
               "       wgtune-bench-endurance soak SECONDS [--lavapipe]\n"
               "--lavapipe runs there, under the validation layer, and not on the best device\n");
    return 2;
  }
  bool well = false;
  try {
    wgtune::e2e::Daemon daemon(
        {.environment = lavapipe ? wgtune::e2e::Environment() : bench::OwnVulkan(),
         .expect_validation = lavapipe});
    well = words[0] == "kills" ? bench::RunKills(daemon, count) : bench::RunSoak(daemon, count);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  // The daemon's own checks report to GoogleTest.
  return well && !testing::Test::HasFailure() ? 0 : 1;
}
