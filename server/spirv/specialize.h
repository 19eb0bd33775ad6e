#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "server/spirv/shared_overrun.h"
#include "wgtune/v1/launch.pb.h"

namespace wgtune::spirv {

// Tells what a module does once a recipe's constants are applied. Thread-safe.
class Specializer {
 public:
  // The module must have passed Reflect.
  static absl::StatusOr<Specializer> Of(std::string_view module);

  // The bytes of shared memory that the recipe's entry point uses. InvalidArgument if the constants
  // make the module illegal, by an array of length 0 or by more descriptors than the recipe's
  // layout has.
  absl::StatusOr<uint64_t> SharedBytesOf(const v1::Recipe& recipe) const;

  // What FindSharedOverrun finds in a recipe whose size is `local`. `subgroup` is the subgroup size
  // unless the recipe requires one.
  absl::StatusOr<std::optional<SharedOverrun>> SharedOverrunOf(const v1::Recipe& recipe,
                                                               const Dims& local,
                                                               uint32_t subgroup) const;

 private:
  explicit Specializer(std::shared_ptr<const Module> module) : module_(std::move(module)) {}

  std::shared_ptr<const Module> module_;
};

}  // namespace wgtune::spirv
