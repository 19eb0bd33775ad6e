#include "kernel/launch/module_index.h"

#include <fmt/ranges.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <cstring>

#include "kernel/status/errors.h"

namespace wgtune::spirv {
namespace {

// SPIR-V's own limit.
constexpr uint32_t kMaxIdBound = 0x3FFFFF;

absl::Status CheckHeader(std::string_view bytes) {
  uint32_t magic = 0;
  if (bytes.size() >= sizeof magic) std::memcpy(&magic, bytes.data(), sizeof magic);
  if (magic == __builtin_bswap32(spv::MagicNumber)) {
    return BadInput("the SPIR-V module is byte-swapped; Vulkan needs it in this machine's order");
  }
  if (magic != spv::MagicNumber) {
    return BadInput(
        "not a SPIR-V module: it does not start with the magic number; compile the kernel first");
  }
  if (bytes.size() % 4 != 0 || bytes.size() < kHeaderWords * 4) {
    return Damaged(fmt::format("it is truncated at {} bytes", bytes.size()));
  }
  return absl::OkStatus();
}

bool DeclaresType(const Instruction& instruction) {
  return instruction.id != 0 && instruction.type == 0 && instruction.op != spv::OpLabel;
}

}  // namespace

absl::Status Damaged(const std::string& cause) {
  return BadInput("invalid SPIR-V module: {}; compile or copy it again", cause);
}

std::string Instruction::Text(size_t index) const {
  const auto rest = From(index);
  const std::string_view bytes(reinterpret_cast<const char*>(rest.data()), rest.size_bytes());
  std::string text(bytes.substr(0, bytes.find('\0')));
  // Names end up in Protobuf strings, where anything else makes the whole message unreadable.
  if (!google::protobuf::internal::IsStructurallyValidUTF8(text)) {
    std::ranges::replace_if(text, [](unsigned char c) { return c >= 0x80; }, '?');
  }
  return text;
}

absl::StatusOr<Module> Module::Parse(std::string_view bytes) {
  RETURN_IF_ERROR(CheckHeader(bytes));
  Module module;
  module.words_.resize(bytes.size() / 4);
  std::memcpy(module.words_.data(), bytes.data(), bytes.size());
  const uint32_t bound = module.words_[3];
  if (bound > kMaxIdBound) return Damaged(fmt::format("it claims {} ids", bound));
  module.definitions_.resize(bound);
  RETURN_IF_ERROR(module.Split());
  for (const Instruction& instruction : module.instructions()) {
    const bool names_function =
        instruction.op == spv::OpEntryPoint || instruction.op == spv::OpFunctionCall;
    const uint32_t function = instruction[instruction.op == spv::OpEntryPoint ? 1 : 0];
    if (names_function && module.Def(function).op != spv::OpFunction) {
      return Damaged(fmt::format("it is truncated: function %{} is missing", function));
    }
  }
  for (const Instruction& instruction : module.globals()) module.Annotate(instruction);
  return module;
}

absl::Status Module::Split() {
  bool in_function = false;
  instructions_.reserve(words_.size() / 4);
  for (size_t at = kHeaderWords; at < words_.size();) {
    const size_t count = words_[at] >> spv::WordCountShift;
    if (count == 0) return Damaged(fmt::format("the instruction at byte {} is empty", at * 4));
    if (count > words_.size() - at) {
      return Damaged(fmt::format("it is truncated in the instruction at byte {}", at * 4));
    }
    const Instruction instruction = Decode(words().subspan(at, count), in_function);
    if (instruction.id != 0) {
      if (instruction.id >= bound() || definitions_[instruction.id] != 0) {
        return Damaged(fmt::format("the instruction at byte {} has a bad id", at * 4));
      }
      definitions_[instruction.id] = instructions_.size() + 1;
    }
    if (instruction.op == spv::OpFunction && global_count_ == 0) {
      global_count_ = instructions_.size();
    }
    in_function =
        instruction.op == spv::OpFunction || (in_function && instruction.op != spv::OpFunctionEnd);
    instructions_.push_back(instruction);
    at += count;
  }
  if (in_function || global_count_ == 0) return Damaged("it is truncated before its code ends");
  return absl::OkStatus();
}

Instruction Module::Decode(std::span<const uint32_t> words, bool in_function) const {
  Instruction result{
      .op = words[0] & spv::OpCodeMask, .operands = words.subspan(1), .words = words};
  bool has_id = false;
  bool has_type = false;
  spv::HasResultAndType(static_cast<spv::Op>(result.op), &has_id, &has_type);
  result.unfamiliar = !has_id && result.op > spv::OpPtrDiff && result.op != spv::OpDecorateString &&
                      result.op != spv::OpMemberDecorateString;
  if (result.unfamiliar) {
    // Only a result type can be a type in first place, and outside functions only the
    // declaration of a type starts with a fresh id.
    has_type = DeclaresType(Def(result[0]));
    has_id = has_type || (!in_function && Def(result[0]).id == 0);
  }
  if (has_type) result.type = result[0];
  if (has_id) result.id = result[has_type ? 1 : 0];
  result.operands = result.From(size_t{has_type} + size_t{has_id});
  return result;
}

void Module::Annotate(const Instruction& instruction) {
  switch (instruction.op) {
    case spv::OpName:
      names_[{instruction[0], kWhole}] = instruction;
      break;
    case spv::OpMemberName:
      names_[{instruction[0], instruction[1]}] = instruction;
      break;
    case spv::OpDecorate:
      decorations_[{instruction[0], kWhole, instruction[1]}] = instruction[2];
      break;
    case spv::OpMemberDecorate:
      decorations_[{instruction[0], instruction[1], instruction[2]}] = instruction[3];
      break;
    case spv::OpGroupDecorate:
      for (const uint32_t id : instruction.From(1)) CopyDecorations(instruction[0], id, kWhole);
      break;
    case spv::OpGroupMemberDecorate:
      for (size_t i = 1; i < instruction.operands.size(); i += 2) {
        CopyDecorations(instruction[0], instruction[i], instruction[i + 1]);
      }
      break;
    default:
      break;
  }
}

void Module::CopyDecorations(uint32_t group, uint32_t id, uint32_t member) {
  for (auto it = decorations_.lower_bound({group, kWhole, 0});
       it != decorations_.end() && std::get<0>(it->first) == group; ++it) {
    decorations_[{id, member, std::get<2>(it->first)}] = it->second;
  }
}

const Instruction& Module::Def(uint32_t id) const {
  static constexpr Instruction kNone;
  return id < bound() && definitions_[id] != 0 ? instructions_[definitions_[id] - 1] : kNone;
}

std::optional<uint32_t> Module::Decoration(uint32_t id, spv::Decoration decoration,
                                           uint32_t member) const {
  const auto it = decorations_.find({id, member, decoration});
  return it == decorations_.end() ? std::nullopt : std::optional(it->second);
}

std::string Module::Name(uint32_t id, uint32_t member) const {
  const auto it = names_.find({id, member});
  return it == names_.end() ? "" : it->second.Text(member == kWhole ? 1 : 2);
}

std::vector<std::string> Module::Entries() const {
  std::vector<std::string> names;
  for (const Instruction& entry : globals()) {
    if (entry.op == spv::OpEntryPoint && entry[0] == spv::ExecutionModelGLCompute) {
      names.push_back(entry.Text(2));
    }
  }
  return names;
}

absl::StatusOr<const Instruction*> Module::FindEntry(const std::string& name) const {
  const std::vector<std::string> names = Entries();
  if (names.empty()) {
    return BadInput(
        "the module has no Vulkan compute entry point; compile a compute shader, or OpenCL C with "
        "clspv");
  }
  if (name.empty() && names.size() > 1) {
    return BadInput("the module has several entry points; set `entry` to one of: {}",
                    fmt::join(names, ", "));
  }
  for (const Instruction& entry : globals()) {
    if (entry.op == spv::OpEntryPoint && entry[0] == spv::ExecutionModelGLCompute &&
        (name.empty() || entry.Text(2) == name)) {
      return &entry;
    }
  }
  return BadInput("the module has no compute entry point `{}`; set `entry` to one of: {}", name,
                  fmt::join(names, ", "));
}

std::vector<const Instruction*> Module::ClspvReflection() const {
  const auto import = std::ranges::find_if(globals(), [](const Instruction& instruction) {
    return instruction.op == spv::OpExtInstImport &&
           instruction.Text(0).starts_with("NonSemantic.ClspvReflection.");
  });
  std::vector<const Instruction*> found;
  if (import == globals().end()) return found;
  for (const Instruction& instruction : instructions()) {
    if (instruction.op == spv::OpExtInst && instruction[0] == import->id) {
      found.push_back(&instruction);
    }
  }
  return found;
}

}  // namespace wgtune::spirv
