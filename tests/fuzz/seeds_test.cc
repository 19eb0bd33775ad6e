#include "tests/fuzz/seeds.h"

#include <gmock/gmock.h>

#include "client/cli/job/files.h"
#include "tests/e2e/harness/process.h"
#include "tests/fuzz/targets.h"

namespace wgtune::fuzz {
namespace {

// A seed that is refused, or a mutator that ruins every input, would leave a fuzzer at the door.
TEST(FuzzTest, EveryTargetAcceptsItsSeedsAndSomeOfTheirMutants) {
  const e2e::TempFolder seeds;
  const e2e::TempFolder scratch;
  WriteSeeds(e2e::SourcePath(""), seeds.path());
  World world(seeds.path(), scratch.path());
  for (const Target& target : Targets()) {
    int accepted = 0;
    int refused = 0;
    for (const auto& file : std::filesystem::directory_iterator(seeds.path() / target.name)) {
      const std::string seed = cli::ReadFile(file.path(), UINT32_MAX).value();
      EXPECT_EQ(target.run(seed, world), absl::OkStatus()) << file.path();
      Dice dice(seed.size(),
                [](const std::string& bytes) { return bytes.substr(0, bytes.size() - 1) + "1"; });
      for (int i = 0; i < 12; ++i) {
        const absl::Status status = target.run(target.mutate(seed, dice), world);
        EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
        ++(status.ok() ? accepted : refused);
      }
    }
    EXPECT_GT(accepted, 0) << target.name;
    EXPECT_GT(refused, 0) << target.name;
  }
}

}  // namespace
}  // namespace wgtune::fuzz
