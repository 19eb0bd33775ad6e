// libFuzzer's entry points. libFuzzer ignores the first argument, which is ours: --write-seeds, or
// a target, such as --spirv.

#include <fmt/format.h>

#include "tests/fuzz/seeds.h"
#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace {

const wgtune::fuzz::Target* chosen_target = nullptr;
wgtune::fuzz::World* the_world = nullptr;

std::string ScrambleBytes(std::string bytes) {
  constexpr size_t kRoom = 32;
  const size_t size = bytes.size();
  bytes.resize(size + kRoom);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::string_view choice = *argc > 1 ? (*argv)[1] : "";
  if (choice == "--write-seeds") {
    std::filesystem::remove_all(WGTUNE_SEEDS);
    wgtune::fuzz::WriteSeeds(WGTUNE_SOURCES, WGTUNE_SEEDS);
    std::exit(0);
  }
  std::string choices = "--write-seeds";
  for (const wgtune::fuzz::Target& target : wgtune::fuzz::Targets()) {
    const std::string flag = fmt::format("--{}", target.name);
    if (choice == flag) chosen_target = &target;
    choices += " " + flag;
  }
  if (chosen_target == nullptr) {
    fmt::print(stderr, "The first argument is one of: {}\n", choices);
    std::exit(2);
  }
  const auto scratch =
      std::filesystem::path(WGTUNE_SEEDS).parent_path() / chosen_target->name / "scratch";
  std::filesystem::remove_all(scratch);
  std::filesystem::create_directories(scratch);
  the_world = new wgtune::fuzz::World(WGTUNE_SEEDS, scratch);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen_target->run({data, size}, *the_world).IgnoreError();
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  wgtune::fuzz::Dice dice(seed, ScrambleBytes);
  return chosen_target->mutate({data, size}, dice).copy(data, max_size);
}
