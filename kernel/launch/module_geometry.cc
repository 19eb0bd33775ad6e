#include "kernel/launch/module_geometry.h"

#include <spirv/unified1/NonSemanticClspvReflection.h>

#include <algorithm>
#include <set>

#include "kernel/launch/module_constants.h"
#include "kernel/launch/module_index.h"
#include "kernel/status/errors.h"

namespace wgtune {
namespace {

using spirv::Constants;
using spirv::Instruction;
using spirv::Module;

// Adds the SpecIds of all that a constant is computed from.
void AddSizeInputs(const Module& module, uint32_t constant, v1::Geometry& geometry) {
  std::set<uint32_t> seen = {constant};
  for (std::vector<uint32_t> pending = {constant}; !pending.empty();) {
    const Instruction& next = module.Def(pending.back());
    pending.pop_back();
    const auto spec_id = module.Decoration(next.id, spv::DecorationSpecId);
    if (spec_id && std::ranges::count(geometry.size_input_ids(), *spec_id) == 0) {
      geometry.add_size_input_ids(*spec_id);
    }
    for (const uint32_t id : spirv::Ingredients(next)) {
      if (seen.insert(id).second) pending.push_back(id);
    }
  }
}

// `local_size_x_id = 0` makes a constant of its own that defaults to 1. Where the author also
// declared `constant_id = 0`, that default is the size that the code was written for.
uint64_t AuthorsDefault(const Module& module, const Constants& constants, uint32_t spec_id) {
  for (const Instruction& twin : module.globals()) {
    if (twin.op != spv::OpSpecConstant) continue;
    const int64_t value = constants.Integer(twin.id).value_or(0);
    if (value > 1 && module.Decoration(twin.id, spv::DecorationSpecId) == spec_id) return value;
  }
  return 1;
}

// Adds an axis whose size is `value`, which comes from `constant`.
absl::Status AddAxis(const Module& module, const Constants& constants, uint32_t constant,
                     uint64_t value, v1::Geometry& geometry) {
  const auto spec_id = module.Decoration(constant, spv::DecorationSpecId);
  if (spec_id > uint32_t{INT32_MAX}) {
    return BadInput("the workgroup size has constant id {}; use one below 2^31", *spec_id);
  }
  if (spec_id) {
    if (value <= 1) value = AuthorsDefault(module, constants, *spec_id);
    // An id on two axes gives both one value.
    const auto twin = std::ranges::find(geometry.size_ids(), static_cast<int32_t>(*spec_id));
    if (twin != geometry.size_ids().end()) {
      value = geometry.declared(twin - geometry.size_ids().begin());
    }
  } else {
    AddSizeInputs(module, constant, geometry);
  }
  if (value == 0 || value > INT32_MAX) {
    return BadInput("the module's workgroup size on axis {} is 0, negative or undefined; fix it",
                    "xyz"[geometry.declared_size()]);
  }
  geometry.add_declared(value);
  geometry.add_size_ids(spec_id ? static_cast<int32_t>(*spec_id) : -1);
  return absl::OkStatus();
}

absl::Status ReadSize(const Module& module, const Constants& constants, uint32_t function,
                      v1::Geometry& geometry) {
  const Instruction* mode = nullptr;
  for (const Instruction& global : module.globals()) {
    if ((global.op == spv::OpExecutionMode || global.op == spv::OpExecutionModeId) &&
        global[0] == function &&
        (global[1] == spv::ExecutionModeLocalSize || global[1] == spv::ExecutionModeLocalSizeId)) {
      mode = &global;
    }
    // The built-in overrides any execution mode.
    const auto size = constants.Components(global.id);
    if (size.size() != 3 ||
        module.Decoration(global.id, spv::DecorationBuiltIn) != spv::BuiltInWorkgroupSize) {
      continue;
    }
    const bool by_axis = global.op != spv::OpSpecConstantOp && !global.operands.empty();
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint32_t constant = by_axis ? global[axis % global.operands.size()] : global.id;
      RETURN_IF_ERROR(AddAxis(module, constants, constant, size[axis], geometry));
    }
    return absl::OkStatus();
  }
  if (mode == nullptr) return spirv::Damaged("the entry point has no workgroup size");
  const bool by_id = (*mode)[1] == spv::ExecutionModeLocalSizeId;
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t operand = (*mode)[2 + axis];
    RETURN_IF_ERROR(AddAxis(module, constants, by_id ? operand : 0,
                            by_id ? constants.Bits(operand).value_or(0) : operand, geometry));
  }
  return absl::OkStatus();
}

void ReadClspvRange(const Module& module, const Constants& constants, uint32_t function,
                    v1::Geometry& geometry) {
  for (const Instruction* note : module.ClspvReflection()) {
    const auto number = [&](size_t index) -> uint32_t {
      return constants.Bits((*note)[2 + index]).value_or(0);
    };
    switch ((*note)[1]) {
      case NonSemanticClspvReflectionPushConstantGlobalOffset:
        geometry.mutable_push()->set_global_offset(number(0));
        break;
      case NonSemanticClspvReflectionPushConstantEnqueuedLocalSize:
        geometry.mutable_push()->set_enqueued_local_size(number(0));
        break;
      case NonSemanticClspvReflectionPushConstantGlobalSize:
        geometry.mutable_push()->set_global_size(number(0));
        break;
      case NonSemanticClspvReflectionPushConstantNumWorkgroups:
        geometry.mutable_push()->set_group_count(number(0));
        break;
      case NonSemanticClspvReflectionPushConstantRegionOffset:
        geometry.mutable_push()->set_region_offset(number(0));
        break;
      case NonSemanticClspvReflectionPushConstantRegionGroupOffset:
        geometry.mutable_push()->set_region_group_offset(number(0));
        break;
      case NonSemanticClspvReflectionSpecConstantGlobalOffset:
        geometry.clear_global_offset_ids();
        for (size_t axis = 0; axis < 3; ++axis) geometry.add_global_offset_ids(number(axis));
        break;
      case NonSemanticClspvReflectionSpecConstantWorkDim:
        geometry.set_dimensions_id(number(0));
        break;
      case NonSemanticClspvReflectionPropertyRequiredWorkgroupSize:
        if (module.Def((*note)[2])[2] != function) break;
        // Beside kernels of any size, such a kernel too takes its size from the constants.
        geometry.set_required(true);
        for (int axis = 0; axis < 3; ++axis) {
          geometry.set_declared(axis, std::max(number(1 + axis), 1U));
        }
        break;
      default:
        break;
    }
  }
  const auto& push = geometry.push();
  geometry.set_splittable((push.has_region_offset() || push.has_region_group_offset()) &&
                          !geometry.required() && std::ranges::count(geometry.size_ids(), -1) == 0);
}

}  // namespace

absl::StatusOr<v1::Geometry> GeometryOf(const Module& module, const Instruction& entry) {
  const Constants constants(module);
  v1::Geometry geometry;
  RETURN_IF_ERROR(ReadSize(module, constants, entry[1], geometry));
  // Setting one axis must not move another that is computed from it.
  for (int32_t& id : *geometry.mutable_size_ids()) {
    if (std::ranges::count(geometry.size_input_ids(), int64_t{id}) != 0) id = -1;
  }
  ReadClspvRange(module, constants, entry[1], geometry);
  return geometry;
}

absl::StatusOr<v1::Geometry> GeometryOf(std::string_view module, const std::string& entry) {
  ASSIGN_OR_RETURN(const Module parsed, Module::Parse(module));
  ASSIGN_OR_RETURN(const Instruction* entry_point, parsed.FindEntry(entry));
  return GeometryOf(parsed, *entry_point);
}

}  // namespace wgtune
