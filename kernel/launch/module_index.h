#pragma once

// For spv::HasResultAndType.
#define SPV_ENABLE_UTILITY_CODE

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace wgtune::spirv {

// Opcodes that are newer than the oldest SPIR-V headers that this builds with.
inline constexpr uint32_t kOpTypeTensor = 4163;
inline constexpr uint32_t kOpExtInstWithForwardRefs = 4433;
inline constexpr uint32_t kOpCooperativeMatrixLoad = 4457;
inline constexpr uint32_t kOpCooperativeMatrixStore = 4458;
inline constexpr uint32_t kOpCooperativeMatrixLength = 4460;
inline constexpr uint32_t kOpConstantReplicate = 4461;
inline constexpr uint32_t kOpSpecConstantReplicate = 4462;
inline constexpr uint32_t kOpConstructReplicate = 4463;
inline constexpr uint32_t kOpCooperativeMatrixLoadTensor = 5367;
inline constexpr uint32_t kOpCooperativeMatrixStoreTensor = 5368;

inline constexpr size_t kHeaderWords = 5;

// A view of one instruction, valid as long as its Module.
struct Instruction {
  // An operand; 0, which is never an id, past the end.
  uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
  // The operands from `index` on.
  std::span<const uint32_t> From(size_t index) const {
    return operands.subspan(std::min(index, operands.size()));
  }
  // The string that starts at an operand, with bytes that are not UTF-8 replaced.
  std::string Text(size_t index) const;

  uint32_t op = spv::OpNop;
  // The result's type and id; 0 where there is none.
  uint32_t type = 0;
  uint32_t id = 0;
  // The SPIR-V headers say nothing of this opcode's operands.
  bool unfamiliar = false;
  // What follows the result.
  std::span<const uint32_t> operands;
  std::span<const uint32_t> words;
};

// A SPIR-V module, indexed by id. It needs no grammar, so modules with features of any age can be
// read, and no look-up leaves its bounds, whatever the module holds.
class Module {
 public:
  // InvalidArgument unless `bytes` are whole instructions and whole functions.
  static absl::StatusOr<Module> Parse(std::string_view bytes);

  Module(Module&&) = default;
  Module& operator=(Module&&) = default;

  std::span<const uint32_t> words() const { return words_; }
  std::span<const Instruction> instructions() const { return instructions_; }
  // All that precedes the first function.
  std::span<const Instruction> globals() const { return instructions().first(global_count_); }
  // Every id is below this.
  uint32_t bound() const { return definitions_.size(); }

  // The instruction that defines an id; an OpNop if none does.
  const Instruction& Def(uint32_t id) const;
  // The type that a pointer type points to.
  const Instruction& Pointee(uint32_t pointer_type) const { return Def(Def(pointer_type)[1]); }
  // A decoration's first operand, or 0 if it takes none.
  std::optional<uint32_t> Decoration(uint32_t id, spv::Decoration decoration,
                                     uint32_t member = kWhole) const;
  // Empty in a module without names.
  std::string Name(uint32_t id, uint32_t member = kWhole) const;

  // The names of the compute entry points.
  std::vector<std::string> Entries() const;
  // The OpEntryPoint of a compute entry point, whose name may be empty if it is the only one.
  absl::StatusOr<const Instruction*> FindEntry(const std::string& name) const;
  // The instructions of clspv's reflection, of any revision: set, number, then ids.
  std::vector<const Instruction*> ClspvReflection() const;

 private:
  static constexpr uint32_t kWhole = UINT32_MAX;

  Module() = default;
  absl::Status Split();
  Instruction Decode(std::span<const uint32_t> words, bool in_function) const;
  void Annotate(const Instruction& instruction);
  void CopyDecorations(uint32_t group, uint32_t id, uint32_t member);

  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  size_t global_count_ = 0;
  // Per id, one more than its index in instructions_.
  std::vector<uint32_t> definitions_;
  // By id, member and decoration.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> decorations_;
  std::map<std::pair<uint32_t, uint32_t>, Instruction> names_;
};

// The error for a module that breaks a rule of SPIR-V.
absl::Status Damaged(const std::string& cause);

}  // namespace wgtune::spirv
