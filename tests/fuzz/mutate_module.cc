#include <algorithm>
#include <cstring>

#include "kernel/launch/module_index.h"
#include "tests/fuzz/mutate.h"

namespace wgtune::fuzz {
namespace {

// One instruction, or the header.
using Words = std::vector<uint32_t>;

// Opcodes that the analysis treats specially and that compilers seldom emit.
// clang-format off
constexpr uint32_t kRareOpcodes[] = {
    spv::OpCopyMemory, spv::OpCopyObject, spv::OpCopyLogical, spv::OpPtrAccessChain, spv::OpPhi,
    spv::OpSelect, spv::OpBitcast, spv::OpConvertUToPtr, spv::OpConvertPtrToU, spv::OpFunctionCall,
    spv::OpCompositeInsert, spv::OpSpecConstantOp, spv::OpSpecConstantComposite, spv::OpConstantNull,
    spv::OpGroupDecorate, spv::OpGroupMemberDecorate, spv::OpExecutionModeId, spv::OpTypeMatrix,
    spv::OpTypeArray, spv::OpTypeRuntimeArray, spv::OpTypeStruct, spv::OpTypeVector,
    spirv::kOpTypeTensor, spirv::kOpSpecConstantReplicate, spirv::kOpCooperativeMatrixLoadTensor,
};
// clang-format on

void SetOpcode(uint32_t op, Words& words) { words[0] = op & spv::OpCodeMask; }

// Leaves the word count to the caller.
void MutateInstruction(const spirv::Module& module, Dice& dice, Words& words) {
  const auto instructions = module.instructions();
  const size_t at = dice.Below(words.size());
  switch (dice.Below(at == 0 ? 3 : 8)) {
    case 0:
      return words.push_back(dice.Below(module.bound() + 1));
    case 1:
      return SetOpcode(dice.Pick(instructions).op, words);
    case 2:
      return SetOpcode(dice.Pick(kRareOpcodes), words);
    case 3:
      return words.resize(at);
    case 4:
      words[at] = dice.Number();
      return;
    case 5:
      words[at] = dice.Below(module.bound() + 1);
      return;
    default: {
      // Another id of the same kind, which keeps the module nearly valid.
      std::vector<uint32_t> alike = {words[at] + 1};
      for (const spirv::Instruction& other : instructions) {
        if (other.id != 0 && other.op == module.Def(words[at]).op) alike.push_back(other.id);
      }
      words[at] = dice.Pick(alike);
    }
  }
}

}  // namespace

std::string MutateModule(std::string input, Dice& dice) {
  const absl::StatusOr<spirv::Module> module = spirv::Module::Parse(input);
  if (!module.ok() || dice.Below(16) == 0) return dice.Scramble(std::move(input));
  // Declarations and clspv's notes are few beside the code, but most of what is parsed.
  const auto all = module->instructions();
  const auto globals = module->globals();
  const auto notes = module->ClspvReflection();
  const spirv::Instruction& chosen = !notes.empty() && dice.Below(2) == 0 ? *dice.Pick(notes)
                                     : dice.Below(2) == 0                 ? dice.Pick(globals)
                                                                          : dice.Pick(all);
  const size_t begin = chosen.words.data() - module->words().data();
  Words words(chosen.words.begin(), chosen.words.end());
  MutateInstruction(*module, dice, words);
  words[0] = words.size() << spv::WordCountShift | (words[0] & spv::OpCodeMask);

  size_t replaced = chosen.words.size();
  if (const size_t way = dice.Below(8); way == 0) {
    words.clear();
  } else if (way == 1) {
    // A copy beside the original, under a fresh id.
    replaced = 0;
    if (chosen.id != 0) std::ranges::replace(words, chosen.id, module->bound());
    const uint32_t bound = module->bound() + 1;
    std::memcpy(&input[3 * sizeof bound], &bound, sizeof bound);
  }
  const auto bytes = std::as_bytes(std::span(words));
  return input.replace(begin * sizeof(uint32_t), replaced * sizeof(uint32_t),
                       std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

}  // namespace wgtune::fuzz
