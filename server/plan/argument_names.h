#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::plan {

// What a key of `args` stands for.
struct Target {
  enum class Kind {
    // `index` is into Kernel.resources.
    kResource,
    // An OpenCL scalar in that resource's block.
    kBlockScalar,
    // An OpenCL scalar in the push constants.
    kPushScalar,
    // An OpenCL `__local` argument; `index` is into Kernel.constants.
    kLocal,
  };

  Kind kind = Kind::kResource;
  int index = 0;
  // One descriptor of an array: "name[2]".
  std::optional<uint32_t> element;
};

// The error of an unknown or ambiguous key lists what would do.
absl::StatusOr<Target> FindArgument(const v1::Kernel& kernel, const std::string& key);

// "binding 0.1 `weights`", for messages.
std::string Describe(const v1::Kernel& kernel, int resource);

}  // namespace wgtune::plan
