#pragma once

#include <absl/status/status.h>

#include "server/plan/argument.h"

namespace wgtune::plan {

// Sets the layout and size of a buffer, and the format of a texel buffer.
absl::Status SizeBuffer(const Argument& argument, const ArgumentContext& context,
                        worker::Memory& memory);

// Whether a buffer of `bytes` bytes is enough for a resource, and not too much for the device.
absl::Status CheckBufferSize(const std::string& path, int resource, uint64_t bytes,
                             const ArgumentContext& context);

}  // namespace wgtune::plan
