#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>

#include "server/spirv/shared_overrun.h"
#include "wgtune/v1/launch.pb.h"

namespace wgtune::spirv {

// The bytes of shared memory that a recipe's entry point uses once its constants are applied.
// InvalidArgument if they make the module illegal, by an array of length 0 or by more descriptors
// than the recipe's layout has. The module must have passed Reflect. Thread-safe.
absl::StatusOr<uint64_t> SharedBytesWhenSpecialized(std::string_view module,
                                                    const v1::Recipe& recipe);

// What FindSharedOverrun finds in a recipe whose size is `local`. `subgroup` is the subgroup size
// unless the recipe requires one. The module must have passed Reflect. Thread-safe.
absl::StatusOr<std::optional<SharedOverrun>> SharedOverrunWhenSpecialized(std::string_view module,
                                                                          const v1::Recipe& recipe,
                                                                          const Dims& local,
                                                                          uint32_t subgroup);

}  // namespace wgtune::spirv
