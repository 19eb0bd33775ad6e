#include "server/spirv/specialize.h"

#include "kernel/status/errors.h"
#include "server/spirv/shared_memory.h"

namespace wgtune::spirv {
namespace {

Constants ConstantsOf(const Module& module, const v1::Recipe& recipe) {
  std::map<uint32_t, uint64_t> overrides;
  for (const v1::ConstantValue& value : recipe.constants()) overrides[value.id()] = value.bits();
  return Constants(module, overrides);
}

absl::Status CheckDescriptorCounts(const EntryPoint& entry, const Constants& constants,
                                   const v1::Layout& layout) {
  const Module& module = entry.module;
  for (const Instruction& variable : module.globals()) {
    const auto number = module.Decoration(variable.id, spv::DecorationBinding);
    const uint32_t set = module.Decoration(variable.id, spv::DecorationDescriptorSet).value_or(0);
    const Instruction& array = module.Pointee(variable.type);
    if (!number || !entry.Uses(variable.id) || array.op != spv::OpTypeArray ||
        std::cmp_greater_equal(set, layout.sets_size())) {
      continue;
    }
    const int64_t length = constants.Integer(array[1]).value_or(0);
    for (const v1::Layout::Binding& binding : layout.sets(set).bindings()) {
      if (binding.binding() != *number || length <= binding.count()) continue;
      return BadInput(
          "these constants make binding {}.{} an array of {} descriptors, but it has {}; make the "
          "largest length the constant's default",
          set, *number, length, binding.count());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Specializer> Specializer::Of(std::string_view module) {
  ASSIGN_OR_RETURN(Module parsed, Module::Parse(module));
  return Specializer(std::make_shared<const Module>(std::move(parsed)));
}

absl::StatusOr<uint64_t> Specializer::SharedBytesOf(const v1::Recipe& recipe) const {
  const Module& parsed = *module_;
  ASSIGN_OR_RETURN(const Instruction* op_entry_point, parsed.FindEntry(recipe.entry()));
  const Constants constants = ConstantsOf(parsed, recipe);
  for (const Instruction& array : parsed.globals()) {
    if (array.op != spv::OpTypeArray) continue;
    const auto length = constants.Integer(array[1]);
    if (length > 0) continue;
    const std::string name = parsed.Name(array[1]);
    return BadInput("these constants make the length of array type %{}{} {}", array.id,
                    name.empty() ? "" : " (`" + name + "`)",
                    length ? std::to_string(*length) : "undefined");
  }
  const EntryPoint entry(parsed, *op_entry_point);
  RETURN_IF_ERROR(CheckDescriptorCounts(entry, constants, recipe.layout()));
  return SharedBytes(entry, constants);
}

absl::StatusOr<std::optional<SharedOverrun>> Specializer::SharedOverrunOf(const v1::Recipe& recipe,
                                                                          const Dims& local,
                                                                          uint32_t subgroup) const {
  const Module& parsed = *module_;
  ASSIGN_OR_RETURN(const Instruction* op_entry_point, parsed.FindEntry(recipe.entry()));
  return FindSharedOverrun(parsed, (*op_entry_point)[1], ConstantsOf(parsed, recipe), local,
                           recipe.subgroup() != 0 ? recipe.subgroup() : subgroup);
}

}  // namespace wgtune::spirv
