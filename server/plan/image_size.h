#pragma once

#include <absl/status/status.h>

#include "server/plan/argument.h"

namespace wgtune::plan {

// Sets the format and layout of an image or texel buffer. `texels` is 0 if it is not known yet.
absl::Status SetFormat(const Argument& argument, uint64_t texels, const ArgumentContext& context,
                       worker::Memory& memory);

// Sets the extent, format, layout and size of an image.
absl::Status SizeImage(const Argument& argument, const ArgumentContext& context,
                       worker::Memory& memory);

}  // namespace wgtune::plan
