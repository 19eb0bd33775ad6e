#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

class Module;
struct Instruction;

struct Reflection {
  v1::Kernel kernel;
  // The module that kernel.resizable names; empty if there is none.
  std::string resizable_module;
};

// Validates a module and describes one compute entry point, which may be left empty if there is
// only one. A damaged module or an unknown entry point is InvalidArgument. Thread-safe.
absl::StatusOr<Reflection> Reflect(std::string_view module, const std::string& entry);

// What Reflect does after validating. It is safe on any module, since one that is newer than the
// validator arrives unchecked.
absl::StatusOr<Reflection> Analyze(const Module& parsed, const Instruction& op_entry_point);

}  // namespace wgtune::spirv
