#include "server/spirv/resize.h"

#include <algorithm>
#include <set>

namespace wgtune::spirv {
namespace {

// Applications set small ids whether or not a module has them, so the fresh ones stay clear.
constexpr uint32_t kFirstFreshSpecId = 10000;

using Words = std::vector<uint32_t>;

void Emit(spv::Op op, std::initializer_list<uint32_t> operands, Words& out) {
  out.push_back((operands.size() + 1) << spv::WordCountShift | op);
  out.insert(out.end(), operands);
}

// Whether an instruction belongs before the types, where the decorations end.
bool PrecedesTypes(uint32_t op) {
  // clang-format off
  switch (op) {
    case spv::OpCapability: case spv::OpExtension: case spv::OpExtInstImport:
    case spv::OpMemoryModel: case spv::OpEntryPoint: case spv::OpExecutionMode:
    case spv::OpExecutionModeId: case spv::OpString: case spv::OpSourceExtension:
    case spv::OpSource: case spv::OpSourceContinued: case spv::OpName: case spv::OpMemberName:
    case spv::OpModuleProcessed: case spv::OpDecorate: case spv::OpMemberDecorate:
    case spv::OpDecorationGroup: case spv::OpGroupDecorate: case spv::OpGroupMemberDecorate:
    case spv::OpDecorateId: case spv::OpDecorateString: case spv::OpMemberDecorateString:
      return true;
    default:
      return false;
  }
  // clang-format on
}

// What declares the new size.
struct Additions {
  Words decorations;
  Words declarations;
  uint32_t bound = 0;
};

Additions DeclareSize(const Module& module, const Dims& declared) {
  Additions added{.bound = module.bound()};
  std::set<uint32_t> taken;
  // A module may declare a type only once.
  uint32_t scalar = 0;
  uint32_t vector = 0;
  for (const Instruction& global : module.globals()) {
    if (global.op == spv::OpDecorate && global[1] == spv::DecorationSpecId) taken.insert(global[2]);
    if (global.op == spv::OpTypeInt && global[0] == 32 && global[1] == 0) scalar = global.id;
    if (global.op == spv::OpTypeVector && global[0] == scalar && global[1] == 3) vector = global.id;
  }
  if (scalar == 0) Emit(spv::OpTypeInt, {scalar = added.bound++, 32, 0}, added.declarations);
  if (vector == 0) Emit(spv::OpTypeVector, {vector = added.bound++, scalar, 3}, added.declarations);

  Dims axes;
  uint32_t spec_id = kFirstFreshSpecId;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    while (taken.contains(spec_id)) ++spec_id;
    axes[axis] = added.bound++;
    Emit(spv::OpDecorate, {axes[axis], spv::DecorationSpecId, spec_id++}, added.decorations);
    Emit(spv::OpSpecConstant, {scalar, axes[axis], declared[axis]}, added.declarations);
  }
  const uint32_t size = added.bound++;
  Emit(spv::OpDecorate, {size, spv::DecorationBuiltIn, spv::BuiltInWorkgroupSize},
       added.decorations);
  Emit(spv::OpSpecConstantComposite, {vector, size, axes[0], axes[1], axes[2]}, added.declarations);
  return added;
}

// The built-in would resize every entry point, so the others go, as does the old built-in's title.
bool IsSuperseded(const Instruction& global, const Instruction& entry) {
  switch (global.op) {
    case spv::OpEntryPoint:
      return &global != &entry;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
      return global[0] != entry[1];
    case spv::OpDecorate:
      return global[1] == spv::DecorationBuiltIn && global[2] == spv::BuiltInWorkgroupSize;
    default:
      return false;
  }
}

}  // namespace

std::string WithResizableSize(const Module& module, const Instruction& entry,
                              const Dims& declared) {
  Additions added = DeclareSize(module, declared);
  Words out(module.words().begin(), module.words().begin() + kHeaderWords);
  out[3] = added.bound;
  const auto append = [&](std::span<const uint32_t> words) {
    out.insert(out.end(), words.begin(), words.end());
  };
  for (const Instruction& global : module.globals()) {
    if (!PrecedesTypes(global.op)) append(std::exchange(added.decorations, {}));
    if (IsSuperseded(global, entry)) continue;
    if (global.op == spv::OpExecutionModeId && global[1] == spv::ExecutionModeLocalSizeId) {
      // Overridden either way, but this form needs no device feature.
      Emit(spv::OpExecutionMode,
           {entry[1], spv::ExecutionModeLocalSize, declared[0], declared[1], declared[2]}, out);
    } else {
      append(global.words);
    }
  }
  append(added.declarations);
  for (const Instruction& code : module.instructions().subspan(module.globals().size())) {
    append(code.words);
  }
  return {reinterpret_cast<const char*>(out.data()), out.size() * sizeof(uint32_t)};
}

}  // namespace wgtune::spirv
