#include "server/spirv/data_flow.h"

#include <algorithm>

#include "kernel/status/errors.h"

namespace wgtune::spirv {
namespace {

// Far beyond any real kernel; they bound the work on modules that no validator has seen.
constexpr size_t kMaxFlowWork = 20'000'000;
constexpr size_t kMaxPathLength = 64;
// A linked list would otherwise give buffers without end.
constexpr size_t kMaxAddressedBuffers = 256;

// What an instruction does to the pointers, images and addresses among its operands.
enum class Flow { kNone, kCopy, kChain, kComposite, kArithmetic, kCall };

Flow FlowOf(uint32_t op) {
  // clang-format off
  switch (op) {
    case spv::OpCopyObject: case spv::OpCopyLogical: case spv::OpPhi: case spv::OpSelect:
    case spv::OpSampledImage: case spv::OpImage:
      return Flow::kCopy;
    case spv::OpAccessChain: case spv::OpInBoundsAccessChain: case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: case spv::OpImageTexelPointer:
      return Flow::kChain;
    case spv::OpCompositeConstruct: case spv::OpCompositeExtract: case spv::OpCompositeInsert:
      return Flow::kComposite;
    case spv::OpBitcast: case spv::OpConvertUToPtr: case spv::OpConvertPtrToU:
    case spv::OpUConvert: case spv::OpSConvert: case spv::OpIAdd: case spv::OpISub:
    case spv::OpBitwiseOr: case spv::OpBitwiseAnd:
      return Flow::kArithmetic;
    case spv::OpFunctionCall: case spv::OpReturnValue: case spv::OpVariable:
      return Flow::kCall;
    default:
      return Flow::kNone;
  }
  // clang-format on
}

void Extend(Path& path, std::span<const uint32_t> more) {
  if (!path.empty() && path.front() == kAnyIndex) return;
  path.insert(path.end(), more.begin(), more.end());
  if (path.size() > kMaxPathLength) path = {kAnyIndex};
}

bool MayHoldAddress(const Module& module, const Instruction& type) {
  if (type.op == spv::OpTypeVector) return module.Def(type[0]).op == spv::OpTypeInt;
  if (type.op == spv::OpTypeInt) return type[0] == 64;
  return type.op == spv::OpTypeStruct || type.op == spv::OpTypeArray;
}

Path LiteralPath(std::span<const uint32_t> indices) { return {indices.begin(), indices.end()}; }

}  // namespace

bool IsDeviceAddress(const Module& module, uint32_t type) {
  const Instruction& pointer = module.Def(type);
  return pointer.op == spv::OpTypePointer && pointer[0] == spv::StorageClassPhysicalStorageBuffer;
}

bool DataFlow::Forwards(uint32_t op) { return FlowOf(op) != Flow::kNone; }

absl::StatusOr<DataFlow> DataFlow::Of(const EntryPoint& entry, std::set<uint32_t> address_words) {
  DataFlow flow(entry);
  flow.address_words_ = std::move(address_words);
  for (const Instruction& global : entry.module.globals()) {
    flow.has_addresses_ = flow.has_addresses_ || IsDeviceAddress(entry.module, global.id);
    if (global.op == spv::OpVariable) flow.Step(global, 0);
  }
  for (size_t known = 0; known != flow.facts_;) {
    known = flow.facts_;
    uint32_t function = 0;
    for (const Instruction* instruction : entry.code) {
      if (instruction->op == spv::OpFunction) function = instruction->id;
      flow.Step(*instruction, function);
      if (++flow.work_ > kMaxFlowWork) {
        return BadInput("the kernel's pointers are too tangled to follow; run spirv-opt -O on it");
      }
    }
  }
  return flow;
}

std::vector<Place> DataFlow::Targets(uint32_t id) const {
  std::vector<Place> places;
  for (const Trace& trace : TracesOf(id)) {
    if (trace.kind == Trace::kPointer) places.push_back(trace.place);
  }
  return places;
}

uint32_t DataFlow::TypeOf(Object object) const {
  const Module& module = entry_->module;
  const auto it = addressed_.find(object);
  return module
      .Pointee(it == addressed_.end() ? module.Def(object).type : it->second.pointer_types.front())
      .id;
}

std::optional<uint32_t> DataFlow::Offset(const Place& place) const {
  if (place.object == kUnknownObject) return std::nullopt;
  return OffsetOf(entry_->module, TypeOf(place.object), place.path);
}

bool DataFlow::IsInternal(Object object) const {
  const Instruction& variable = entry_->module.Def(object);
  return variable.op == spv::OpVariable &&
         (variable[0] == spv::StorageClassFunction || variable[0] == spv::StorageClassPrivate ||
          variable[0] == spv::StorageClassWorkgroup || variable[0] == spv::StorageClassInput);
}

const DataFlow::Traces& DataFlow::TracesOf(uint32_t id) const {
  static const Traces kNothing;
  const auto it = values_.find(id);
  return it == values_.end() ? kNothing : it->second;
}

DataFlow::Traces DataFlow::Part(const Traces& whole, const Path& path) {
  Traces part;
  for (Trace trace : whole) {
    const auto [mine, asked] = std::ranges::mismatch(trace.within, path, [](auto a, auto b) {
      return a == b || a == kAnyIndex || b == kAnyIndex;
    });
    if (mine != trace.within.end() && asked != path.end()) continue;
    Extend(trace.place.path, {asked, path.end()});
    trace.within.erase(trace.within.begin(), mine);
    part.insert(std::move(trace));
  }
  return part;
}

DataFlow::Traces DataFlow::Nested(const Traces& part, const Path& path) {
  Traces whole;
  for (Trace trace : part) {
    trace.within.insert(trace.within.begin(), path.begin(), path.end());
    trace.within.resize(std::min(trace.within.size(), kMaxPathLength));
    whole.insert(std::move(trace));
  }
  return whole;
}

void DataFlow::Merge(const Traces& traces, Traces& into) {
  work_ += traces.size();
  for (const Trace& trace : traces) facts_ += into.insert(trace).second ? 1 : 0;
}

void DataFlow::Step(const Instruction& instruction, uint32_t function) {
  switch (instruction.op) {
    case spv::OpVariable:
      Merge({{.place = {instruction.id}}}, values_[instruction.id]);
      return Store(instruction.id, TracesOf(instruction[1]));
    case spv::OpStore:
      return Store(instruction[0], TracesOf(instruction[1]));
    case spv::OpCopyMemory:
      return Store(instruction[0], Load(instruction[1]));
    case spv::OpReturnValue:
      return Merge(TracesOf(instruction[0]), values_[function]);
    default:
      if (instruction.op == spv::OpFunctionCall || instruction.unfamiliar) Call(instruction);
      if (const Traces result = Result(instruction); !result.empty() && instruction.id != 0) {
        Merge(AsType(result, instruction.type), values_[instruction.id]);
      }
  }
}

void DataFlow::Call(const Instruction& instruction) {
  const bool plain = instruction.op == spv::OpFunctionCall;
  for (const uint32_t id : plain ? instruction.operands.first(1) : instruction.operands) {
    const Instruction* at = &entry_->module.Def(id);
    if (at->op != spv::OpFunction) continue;
    for (size_t argument = 1; at->op != spv::OpLabel && at->op != spv::OpFunctionEnd; ++at) {
      if (at->op != spv::OpFunctionParameter) continue;
      if (plain) {
        Merge(TracesOf(instruction[argument++]), values_[at->id]);
      } else if (IsDeviceAddress(entry_->module, at->type)) {
        // A tensor load calls its decoder with a pointer into the buffer that it loads from.
        Merge(TracesOf(instruction[0]), values_[at->id]);
      }
    }
  }
}

DataFlow::Traces DataFlow::Result(const Instruction& instruction) {
  Traces result;
  switch (instruction.op) {
    case spv::OpLoad:
      return Load(instruction[0]);
    case spv::OpFunctionCall:
      return TracesOf(instruction[0]);
    case spv::OpCompositeExtract:
      return Part(TracesOf(instruction[0]), LiteralPath(instruction.From(1)));
    case spv::OpCompositeInsert:
      result = TracesOf(instruction[1]);
      result.merge(Nested(TracesOf(instruction[0]), LiteralPath(instruction.From(2))));
      return result;
    case spv::OpCompositeConstruct:
      for (uint32_t i = 0; i < instruction.operands.size(); ++i) {
        result.merge(Nested(TracesOf(instruction[i]), {i}));
      }
      return result;
    default:
      break;
  }
  const Flow flow = FlowOf(instruction.op);
  if (flow == Flow::kChain) return Chain(instruction);
  if (flow == Flow::kArithmetic) return Arithmetic(instruction);
  if (flow == Flow::kCopy || entry_->module.Def(instruction.type).op == spv::OpTypePointer) {
    for (const uint32_t id : IdOperands(instruction)) result.merge(Traces(TracesOf(id)));
  }
  return result;
}

DataFlow::Traces DataFlow::Chain(const Instruction& instruction) const {
  Path path;
  for (const uint32_t id : instruction.From(1)) {
    const Instruction& index = entry_->module.Def(id);
    path.push_back(index.op == spv::OpConstant ? index[0] : kAnyIndex);
  }
  // The others step from one element to the next, or into an image.
  const bool plain =
      instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain;
  Traces result;
  for (Trace trace : TracesOf(instruction[0])) {
    if (!plain) trace.place.path = {kAnyIndex};
    Extend(trace.place.path, path);
    result.insert(std::move(trace));
  }
  return result;
}

DataFlow::Traces DataFlow::Arithmetic(const Instruction& instruction) const {
  const Traces& left = TracesOf(instruction[0]);
  const Traces& right = TracesOf(instruction[1]);
  const auto points = [](const Traces& traces) {
    return std::ranges::count(traces, Trace::kPointer, &Trace::kind) != 0;
  };
  // A sum of two stored numbers does not tell which of them is the address.
  if (!left.empty() && !right.empty() && points(left) == points(right)) {
    return {{.kind = Trace::kContent}};
  }
  const bool moves = instruction.op == spv::OpIAdd || instruction.op == spv::OpISub;
  Traces result;
  for (Trace trace : left.empty() || points(right) ? right : left) {
    trace.within.clear();
    if (trace.kind == Trace::kPointer) {
      trace.place.path = {kAnyIndex};
    } else if (moves) {
      trace.kind = Trace::kContentPlusOffset;
    }
    result.insert(std::move(trace));
  }
  return result;
}

DataFlow::Traces DataFlow::Load(uint32_t pointer) {
  Traces result;
  for (const Place& place : Targets(pointer)) {
    const Instruction& variable = entry_->module.Def(place.object);
    if (IsInternal(place.object)) {
      const auto cell = cells_.find(place.object);
      if (cell != cells_.end()) result.merge(Part(cell->second, place.path));
    } else if (variable.op == spv::OpVariable && variable[0] == spv::StorageClassUniformConstant) {
      // An image or sampler stands for its descriptor.
      result.insert({.place = place});
    } else if (has_addresses_) {
      result.insert({.kind = Trace::kContent, .place = place});
    }
  }
  return result;
}

void DataFlow::Store(uint32_t pointer, const Traces& value) {
  if (value.empty()) return;
  for (const Place& place : Targets(pointer)) {
    if (IsInternal(place.object)) Merge(Nested(value, place.path), cells_[place.object]);
  }
}

// Stored bits become a pointer when they take a pointer's type, and are forgotten when they take
// a type that cannot hold an address.
DataFlow::Traces DataFlow::AsType(const Traces& traces, uint32_t type) {
  const Module& module = entry_->module;
  const bool wide = MayHoldAddress(module, module.Def(type));
  Traces result;
  for (Trace trace : traces) {
    if (trace.kind != Trace::kPointer && IsDeviceAddress(module, type)) {
      const Path path = trace.kind == Trace::kContent ? Path{} : Path{kAnyIndex};
      trace = {.place = {BufferAt(trace.place, type), path}};
    }
    const bool address_word = module.Def(trace.place.object)[0] == spv::StorageClassPushConstant &&
                              address_words_.contains(Offset(trace.place).value_or(UINT32_MAX));
    if (trace.kind == Trace::kPointer || wide || address_word) result.insert(std::move(trace));
  }
  return result;
}

Object DataFlow::BufferAt(const Place& slot, uint32_t pointer_type) {
  const auto offset = Offset(slot);
  if (!offset) return kUnknownObject;
  auto it = std::ranges::find_if(addressed_, [&](const auto& known) {
    return known.second.slot.object == slot.object && known.second.offset == *offset;
  });
  if (it == addressed_.end()) {
    if (addressed_.size() == kMaxAddressedBuffers) return kUnknownObject;
    const Object object = entry_->module.bound() + addressed_.size();
    it = addressed_.insert({object, {slot, *offset}}).first;
  }
  auto& types = it->second.pointer_types;
  if (std::ranges::count(types, pointer_type) == 0) types.push_back(pointer_type);
  return it->first;
}

}  // namespace wgtune::spirv
