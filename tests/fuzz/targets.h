#pragma once

#include <absl/status/status.h>

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "storage/store.h"
#include "tests/fuzz/mutate.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::fuzz {

// What inputs refer to, and where they may write.
struct World {
  // `seeds` was filled by WriteSeeds; `folder` is empty and the caller's to remove.
  World(const std::filesystem::path& seeds, std::filesystem::path folder);

  std::filesystem::path scratch;
  // By the name of the job that they came from.
  std::map<std::string, v1::Kernel> kernels;
  std::unique_ptr<storage::Store> store;
};

struct Target {
  // Also the name of its folder of seeds.
  std::string_view name;
  // Returns why the product refuses an input, or OK. Throws if the product breaks a promise.
  absl::Status (*run)(const std::string& input, World& world);
  std::string (*mutate)(std::string input, Dice& dice);
};

std::span<const Target> Targets();

}  // namespace wgtune::fuzz
