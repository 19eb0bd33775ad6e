#include "server/spirv/memory_use.h"

#include <algorithm>

#include "kernel/status/errors.h"

namespace wgtune::spirv {
namespace {

constexpr Use kRead = {.read = true};
constexpr Use kWrite = {.written = true};
constexpr Use kReadWrite = {.read = true, .written = true};

// What an instruction does to the memory behind its id operand number `index`; nullopt if nothing.
std::optional<Use> UseBy(const Instruction& instruction, size_t index) {
  // clang-format off
  switch (instruction.op) {
    case spv::OpLoad: case spv::OpAtomicLoad: case spv::OpImageRead: case spv::OpImageSparseRead:
    case spv::OpImageFetch: case spv::OpImageGather: case spv::OpImageSampleExplicitLod:
    case spv::OpImageSampleProjExplicitLod: case spv::OpCooperativeMatrixLoadNV:
    case kOpCooperativeMatrixLoad:
      return kRead;
    case kOpCooperativeMatrixLoadTensor:
      return index == 0 ? std::optional(kRead) : std::nullopt;
    case spv::OpImageWrite: case spv::OpCooperativeMatrixStoreNV: case kOpCooperativeMatrixStore:
    case kOpCooperativeMatrixStoreTensor:
      return index == 0 ? std::optional(kWrite) : std::nullopt;
    case spv::OpCopyMemory: case spv::OpCopyMemorySized:
      return index == 0 ? kWrite : kRead;
    case spv::OpStore:
      // Whoever loads a stored address can do anything with it.
      return index == 0 ? kWrite : kReadWrite;
    case spv::OpArrayLength: case spv::OpImageQuerySize: case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels:
      return Use{.measured = true};
    case spv::OpPtrEqual: case spv::OpPtrNotEqual: case spv::OpPtrDiff: case spv::OpIEqual:
    case spv::OpINotEqual:
      return std::nullopt;
    default:
      return DataFlow::Forwards(instruction.op) ? std::nullopt : std::optional(kReadWrite);
  }
  // clang-format on
}

absl::Status UnknownAddress(const EntryPoint& entry, const Instruction& instruction) {
  return BadInput(
      "{} uses a device address that cannot be traced to one member of the push constants or of a "
      "block, so no buffer can be supplied for it; pass each address as a member of its own, with "
      "a pointer type, and not through a table",
      entry.Describe(instruction));
}

}  // namespace

Use& Use::operator|=(const Use& other) {
  read = read || other.read;
  written = written || other.written;
  measured = measured || other.measured;
  return *this;
}

absl::StatusOr<std::map<Object, Use>> UsesOf(const EntryPoint& entry, const DataFlow& flow) {
  const Module& module = entry.module;
  const auto internal = [&](const Place& place) { return flow.IsInternal(place.object); };
  std::map<Object, Use> uses;
  for (const Instruction* instruction : entry.code) {
    const bool converts =
        instruction->op == spv::OpConvertUToPtr || instruction->op == spv::OpBitcast;
    if (converts && IsDeviceAddress(module, instruction->type) &&
        flow.Targets(instruction->id).empty()) {
      return UnknownAddress(entry, *instruction);
    }
    // The data flow follows what is stored in the kernel's own variables.
    if (instruction->op == spv::OpStore) {
      const std::vector<Place> targets = flow.Targets((*instruction)[0]);
      if (!targets.empty() && std::ranges::all_of(targets, internal)) continue;
    }
    // Loading an image from its variable reads no texel.
    const bool loads_handle =
        instruction->op == spv::OpLoad &&
        module.Def(module.Def((*instruction)[0]).type)[0] == spv::StorageClassUniformConstant;
    if (loads_handle) continue;

    const auto ids = IdOperands(*instruction);
    for (size_t i = 0; i < ids.size(); ++i) {
      const std::optional<Use> use = UseBy(*instruction, i);
      if (!use) continue;
      const std::vector<Place> targets = flow.Targets(ids[i]);
      const bool untraced =
          i == 0 && targets.empty() && IsDeviceAddress(module, module.Def(ids[i]).type);
      if (untraced || std::ranges::count(targets, kUnknownObject, &Place::object) != 0) {
        return UnknownAddress(entry, *instruction);
      }
      for (const Place& place : targets) uses[place.object] |= *use;
    }
  }
  return uses;
}

}  // namespace wgtune::spirv
