#include "server/spirv/entry_point.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

namespace wgtune::spirv {
namespace {

// Where an instruction's literals stand among its operands, from `first` up to `end`.
struct Literals {
  size_t first = 0;
  size_t end = 0;
};

Literals LiteralsOf(uint32_t op) {
  constexpr size_t kRest = SIZE_MAX;
  // clang-format off
  switch (op) {
    case spv::OpFunction: case spv::OpSelectionMerge: case spv::OpLoopMerge:
      return {0, kRest};
    case spv::OpVariable:
      return {0, 1};
    case spv::OpLoad: case spv::OpCompositeExtract: case spv::OpArrayLength: case spv::OpSwitch:
    case spv::OpBranchConditional:
      return {1, kRest};
    case spv::OpStore: case spv::OpCopyMemory: case spv::OpCompositeInsert:
    case spv::OpVectorShuffle: case spv::OpSDot: case spv::OpUDot: case spv::OpSUDot:
      return {2, kRest};
    case spv::OpCopyMemorySized: case spv::OpCooperativeMatrixLoadNV: case kOpCooperativeMatrixLoad:
      return {3, kRest};
    case spv::OpCooperativeMatrixStoreNV: case kOpCooperativeMatrixStore:
      return {4, kRest};
    case spv::OpExtInst:
      return {0, 2};
    case spv::OpGroupNonUniformBallotBitCount:
      return {1, 2};
    case spv::OpImageSampleExplicitLod: case spv::OpImageSampleProjExplicitLod:
    case spv::OpImageFetch: case spv::OpImageRead:
      return {2, 3};
    case spv::OpImageWrite: case spv::OpImageGather:
      return {3, 4};
    default:
      const bool reduction =
          op >= spv::OpGroupNonUniformIAdd && op <= spv::OpGroupNonUniformLogicalXor;
      return reduction ? Literals{1, 2} : Literals{};
  }
  // clang-format on
}

bool IsDebuggingNote(const Module& module, const Instruction& instruction) {
  if (instruction.op == spv::OpExtInst || instruction.op == kOpExtInstWithForwardRefs) {
    return module.Def(instruction[0]).Text(0).starts_with("NonSemantic.");
  }
  return instruction.op == spv::OpLine || instruction.op == spv::OpNoLine;
}

}  // namespace

absl::InlinedVector<uint32_t, 8> IdOperands(const Instruction& instruction) {
  const Literals literals = LiteralsOf(instruction.op);
  absl::InlinedVector<uint32_t, 8> ids;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    if (i < literals.first || i >= literals.end) ids.push_back(instruction[i]);
  }
  return ids;
}

EntryPoint::EntryPoint(const Module& parsed, const Instruction& op_entry_point)
    : module(parsed), constants(parsed), function(op_entry_point[1]), used{function} {
  std::vector<uint32_t> functions = {function};
  for (size_t next = 0; next < functions.size(); ++next) {
    for (const Instruction* at = &module.Def(functions[next]); at->op != spv::OpFunctionEnd; ++at) {
      if (IsDebuggingNote(module, *at)) continue;
      code.push_back(at);
      for (const uint32_t id : IdOperands(*at)) {
        if (!used.insert(id).second) continue;
        const Instruction& operand = module.Def(id);
        if (operand.op == spv::OpFunction) functions.push_back(id);
        if (operand.op == spv::OpVariable && module.Def(operand[1]).op == spv::OpVariable) {
          used.insert(operand[1]);
        }
      }
    }
  }
}

std::string EntryPoint::Describe(const Instruction& instruction) const {
  std::string text = instruction.unfamiliar ? fmt::format("opcode {}", instruction.op)
                                            : fmt::format("Op{}", spvOpcodeString(instruction.op));
  if (instruction.id != 0) text += fmt::format(" %{}", instruction.id);
  uint32_t line = 0;
  const Instruction* at = &instruction;
  for (; at->op != spv::OpFunction; --at) {
    if (at->op == spv::OpLine && line == 0) line = (*at)[1];
  }
  // glslang appends the parameters' types to a name.
  const std::string name = module.Name(at->id);
  if (!name.empty()) text += fmt::format(" in `{}`", name.substr(0, name.find('(')));
  if (line != 0) text += fmt::format(", line {}", line);
  return text;
}

}  // namespace wgtune::spirv
