#pragma once

#include <absl/status/statusor.h>

#include <map>

#include "server/spirv/data_flow.h"

namespace wgtune::spirv {

// What an entry point may do to one object.
struct Use {
  Use& operator|=(const Use& other);

  bool read = false;
  bool written = false;
  // It asks for the length or extent.
  bool measured = false;
};

// The use of every object that the code touches. An instruction that is not understood counts as
// reading and writing all that it refers to. InvalidArgument if the code reaches memory that no
// job could supply.
absl::StatusOr<std::map<Object, Use>> UsesOf(const EntryPoint& entry, const DataFlow& flow);

}  // namespace wgtune::spirv
