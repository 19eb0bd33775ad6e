#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune {

namespace spirv {
class Module;
struct Instruction;
}  // namespace spirv

// How a compute entry point, which may be left empty if there is only one, takes its workgroup size
// and range. This is a quick scan that is safe on any bytes, not a validation: InvalidArgument
// reports the damage that it meets, or an unknown entry point. Thread-safe.
//
// `declared` holds once every constant in `size_ids` is set to it. One id may set several axes.
absl::StatusOr<v1::Geometry> GeometryOf(std::string_view module, const std::string& entry);

// The same for a module already parsed, and one of its OpEntryPoints.
absl::StatusOr<v1::Geometry> GeometryOf(const spirv::Module& module,
                                        const spirv::Instruction& entry);

}  // namespace wgtune
