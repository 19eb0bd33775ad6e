#include "server/spirv/shared_memory.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"
#include "server/spirv/type_layout.h"

namespace wgtune::spirv {
namespace {

// Beyond every device, and small enough that no sum of such sizes overflows.
constexpr uint64_t kSaturatedBytes = uint64_t{1} << 40;

struct Footprint {
  // Places something after what is here.
  void Append(const Footprint& part) {
    bytes = std::min(CeilDiv(bytes, part.alignment) * part.alignment + part.bytes, kSaturatedBytes);
    alignment = std::max(alignment, part.alignment);
  }
  uint64_t Padded() const { return CeilDiv(bytes, alignment) * alignment; }

  uint64_t bytes = 0;
  uint64_t alignment = 1;
};

using Footprints = absl::flat_hash_map<uint32_t, Footprint>;

uint64_t Repeated(uint64_t stride, uint64_t count) {
  return stride != 0 && count > kSaturatedBytes / stride ? kSaturatedBytes : stride * count;
}

// By the type's own offsets and strides where it has them, else by the rules of std430.
Footprint FootprintOf(const Module& module, const Constants& constants, const Instruction& type,
                      Footprints& known) {
  Footprint result;
  switch (type.op) {
    case spv::OpTypeVector: {
      const uint64_t scalar = SizeOf(ScalarOf(module.Def(type[0])));
      return {scalar * type[1], scalar * (type[1] == 2 ? 2 : 4)};
    }
    case spv::OpTypeMatrix:
      return {Repeated(known[type[0]].Padded(), type[1]), known[type[0]].alignment};
    case spv::OpTypeArray: {
      const Footprint element = known[type[0]];
      const auto stride = module.Decoration(type.id, spv::DecorationArrayStride);
      const int64_t length = std::max<int64_t>(constants.Integer(type[1]).value_or(0), 0);
      return {Repeated(stride ? *stride : element.Padded(), length), element.alignment};
    }
    case spv::OpTypeStruct:
      for (uint32_t i = 0; i < type.operands.size(); ++i) {
        if (const auto offset = module.Decoration(type.id, spv::DecorationOffset, i)) {
          result.bytes = std::max(result.bytes, *offset + known[type[i]].bytes);
        } else {
          result.Append(known[type[i]]);
        }
      }
      return {result.Padded(), result.alignment};
    default:
      return {SizeOf(ScalarOf(type)), SizeOf(ScalarOf(type))};
  }
}

}  // namespace

uint64_t SharedBytes(const EntryPoint& entry, const Constants& constants) {
  const Module& module = entry.module;
  Footprints types;
  Footprint total;
  for (const Instruction& global : module.globals()) {
    if (global.id != 0 && global.type == 0) {
      const Footprint footprint = FootprintOf(module, constants, global, types);
      types[global.id] = footprint;
    } else if (global.op == spv::OpVariable && global[0] == spv::StorageClassWorkgroup &&
               entry.Uses(global.id)) {
      const uint32_t type = module.Pointee(global.type).id;
      // Shared blocks all alias the same memory.
      if (module.Decoration(type, spv::DecorationBlock)) {
        total.bytes = std::max(total.bytes, types[type].bytes);
      } else {
        total.Append(types[type]);
      }
    }
  }
  return total.bytes;
}

}  // namespace wgtune::spirv
