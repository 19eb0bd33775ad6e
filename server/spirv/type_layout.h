#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "server/spirv/entry_point.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// The indices that lead from a composite to one of its parts.
using Path = std::vector<uint32_t>;
// An index that is known only at run time.
inline constexpr uint32_t kAnyIndex = UINT32_MAX;

// SCALAR_UNSPECIFIED for any other type. Floats that are not IEEE's count as their bits.
v1::Scalar ScalarOf(const Instruction& type);

// The offset of a part of an explicitly laid out type; nullopt if it is not fixed.
std::optional<uint32_t> OffsetOf(const Module& module, uint32_t type, const Path& path);

// The byte after a field's last.
uint64_t EndOf(const v1::Field& field);

// A size rounded up to 32 bits. Drivers bound uniform blocks and push constants in words, and read
// zero from a partial one.
uint32_t WholeWords(uint64_t bytes);

// The layout of a struct. A last member that is an array becomes the layout's array if it is a
// runtime array or the block is `resizable`, as a storage buffer is.
absl::StatusOr<v1::BlockLayout> LayoutOfBlock(const EntryPoint& entry, uint32_t type,
                                              bool resizable);

// The layout of the buffer behind a device address: a block that ends in an array, or else any
// number of what the pointer points to.
absl::StatusOr<v1::BlockLayout> LayoutBehind(const EntryPoint& entry, uint32_t pointer_type);

}  // namespace wgtune::spirv
