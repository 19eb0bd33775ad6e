#include "client/layer/capture/used_bindings.h"

#include <cstring>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace wgtune::layer {
namespace {

using Operands = std::span<const uint32_t>;

// Those operands of an instruction that are functions or may be variables.
Operands ReferencesOf(uint32_t op, Operands operands) {
  const auto part = [&](size_t first, size_t count) {
    return first < operands.size() ? operands.subspan(first, count) : Operands();
  };
  switch (op) {
    case spv::OpStore:
      return part(0, 1);
    case spv::OpLoad:
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpArrayLength:
    case spv::OpImageTexelPointer:
    case spv::OpCopyObject:
      return part(2, 1);
    case spv::OpFunctionCall:
      return part(2, std::dynamic_extent);
    default:
      return {};
  }
}

bool IsEntry(Operands operands, const std::string& entry) {
  return operands[0] == spv::ExecutionModelGLCompute &&
         operands.subspan(2).size_bytes() > entry.size() &&
         std::memcmp(&operands[2], entry.c_str(), entry.size() + 1) == 0;
}

}  // namespace

UsedBindings FindUsedBindings(const std::string& module, const std::string& entry) {
  constexpr size_t kHeaderWords = 5;
  std::vector<uint32_t> words(module.size() / 4);
  if (words.size() < kHeaderWords) return {};
  std::memcpy(words.data(), module.data(), words.size() * 4);

  std::map<uint32_t, uint32_t> sets, bindings;
  std::map<uint32_t, std::vector<uint32_t>> references;
  std::vector<uint32_t> pending;
  uint32_t function = 0;
  for (Operands rest = Operands(words).subspan(kHeaderWords); !rest.empty();) {
    const uint32_t op = rest[0] & spv::OpCodeMask, length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) return {};
    const Operands operands = rest.subspan(1, length - 1);
    rest = rest.subspan(length);
    for (const uint32_t id : ReferencesOf(op, operands)) references[function].push_back(id);
    if (operands.size() < 3) continue;
    if (op == spv::OpFunction) function = operands[1];
    if (op == spv::OpEntryPoint && IsEntry(operands, entry)) pending.push_back(operands[1]);
    if (op != spv::OpDecorate) continue;
    if (operands[1] == spv::DecorationDescriptorSet) sets[operands[0]] = operands[2];
    if (operands[1] == spv::DecorationBinding) bindings[operands[0]] = operands[2];
  }

  UsedBindings used;
  while (!pending.empty()) {
    const uint32_t id = pending.back();
    pending.pop_back();
    if (bindings.contains(id)) used.emplace(sets[id], bindings[id]);
    if (const auto callee = references.extract(id)) {
      pending.insert(pending.end(), callee.mapped().begin(), callee.mapped().end());
    }
  }
  return used;
}

}  // namespace wgtune::layer
