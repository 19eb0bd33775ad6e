#include "server/spirv/specialize.h"

#include "kernel/status/errors.h"
#include "server/spirv/shared_memory.h"

namespace wgtune::spirv {

absl::StatusOr<uint64_t> SharedBytesWhenSpecialized(std::string_view module,
                                                    const v1::Recipe& recipe) {
  ASSIGN_OR_RETURN(const Module parsed, Module::Parse(module));
  ASSIGN_OR_RETURN(const Instruction* op_entry_point, parsed.FindEntry(recipe.entry()));
  std::map<uint32_t, uint64_t> overrides;
  for (const v1::ConstantValue& value : recipe.constants()) overrides[value.id()] = value.bits();
  const Constants constants(parsed, overrides);
  for (const Instruction& array : parsed.globals()) {
    if (array.op != spv::OpTypeArray) continue;
    const auto length = constants.Integer(array[1]);
    if (length > 0) continue;
    const std::string name = parsed.Name(array[1]);
    return BadInput("these constants make the length of array type %{}{} {}", array.id,
                    name.empty() ? "" : " (`" + name + "`)",
                    length ? std::to_string(*length) : "undefined");
  }
  return SharedBytes(EntryPoint(parsed, *op_entry_point), constants);
}

}  // namespace wgtune::spirv
