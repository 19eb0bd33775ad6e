#include "server/spirv/type_layout.h"

#include <algorithm>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"

namespace wgtune::spirv {
namespace {

using FieldList = google::protobuf::RepeatedPtrField<v1::Field>;

constexpr int kMaxTypeDepth = 64;
constexpr int kMaxBlockFields = 1 << 16;

// A member of a struct, whose decorations lay out any matrix in it.
struct Member {
  uint32_t parent = 0;
  uint32_t index = 0;
};

std::string Dotted(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "." + inner;
}

// Turns types into flat lists of fields, with bounded work.
class Flattener {
 public:
  explicit Flattener(const EntryPoint& entry) : entry_(entry), module_(entry.module) {}

  // The first `count` members of a struct.
  absl::StatusOr<FieldList> Members(const Instruction& type, size_t count, int depth) {
    FieldList fields;
    for (uint32_t i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(FieldList inner, Flatten(type[i], {type.id, i}, depth + 1));
      const uint32_t offset = module_.Decoration(type.id, spv::DecorationOffset, i).value_or(0);
      for (v1::Field& field : inner) {
        field.set_name(Dotted(module_.Name(type.id, i), field.name()));
        RETURN_IF_ERROR(Place(std::move(field), offset, fields));
      }
    }
    return fields;
  }

  absl::StatusOr<FieldList> Flatten(uint32_t id, Member member, int depth) {
    if (depth > kMaxTypeDepth) {
      return BadInput("its type nests more than {} deep; flatten it", kMaxTypeDepth);
    }
    RETURN_IF_ERROR(Spend());
    const Instruction& type = module_.Def(id);
    if (type.op == spv::OpTypeStruct) return Members(type, type.operands.size(), depth);
    if (type.op == spv::OpTypeArray) return Array(type, member, depth);
    ASSIGN_OR_RETURN(v1::Field field, Leaf(type, member));
    FieldList fields;
    fields.Add(std::move(field));
    return fields;
  }

  uint32_t Length(const Instruction& array) const {
    return std::clamp<int64_t>(entry_.constants.Integer(array[1]).value_or(0), 0, UINT32_MAX);
  }

 private:
  absl::Status Spend() {
    if (++steps_ <= kMaxBlockFields * 4) return absl::OkStatus();
    return BadInput("its type has more than {} members; use a runtime array", kMaxBlockFields);
  }

  absl::Status Place(v1::Field field, uint64_t offset, FieldList& fields) {
    if (offset + EndOf(field) > UINT32_MAX) {
      return BadInput("its type is larger than 4 GiB; use a runtime array");
    }
    field.set_offset(offset + field.offset());
    fields.Add(std::move(field));
    return Spend();
  }

  absl::StatusOr<v1::Field> Leaf(const Instruction& type, Member member) const {
    const bool matrix = type.op == spv::OpTypeMatrix;
    const Instruction& column = matrix ? module_.Def(type[0]) : type;
    const bool vector = column.op == spv::OpTypeVector;
    uint32_t count = matrix ? type[1] : 1;
    uint32_t components = vector ? column[1] : 1;
    v1::Field field;
    field.set_type(ScalarOf(vector ? module_.Def(column[0]) : column));
    if (field.type() == v1::SCALAR_UNSPECIFIED || count == 0 || components == 0) {
      return BadInput("it holds type %{}, which is not made of numbers", type.id);
    }
    const auto decoration = [&](spv::Decoration which) {
      return matrix ? module_.Decoration(member.parent, which, member.index) : std::nullopt;
    };
    if (decoration(spv::DecorationRowMajor)) std::swap(count, components);
    field.set_count(count);
    field.set_components(components);
    field.set_stride(
        decoration(spv::DecorationMatrixStride).value_or(components * SizeOf(field.type())));
    return field;
  }

  absl::StatusOr<FieldList> Array(const Instruction& type, Member member, int depth) {
    ASSIGN_OR_RETURN(FieldList element, Flatten(type[0], member, depth + 1));
    const uint64_t length = std::max(Length(type), 1U);
    const uint64_t stride = module_.Decoration(type.id, spv::DecorationArrayStride).value_or(0);
    if (stride == 0) return Damaged(fmt::format("array type %{} has no stride", type.id));
    if (length * stride > UINT32_MAX) {
      return BadInput("its type is larger than 4 GiB; use a runtime array");
    }
    FieldList fields;
    for (v1::Field& field : element) {
      const bool packed = field.stride() == field.components() * SizeOf(field.type());
      if (field.count() > 1 && uint64_t{field.count()} * field.stride() == stride) {
        field.set_count(field.count() * length);
      } else if (field.count() == 1 || packed) {
        field.set_components(field.components() * field.count());
        field.set_count(length);
        field.set_stride(stride);
      } else {
        // A field has one stride, so runs of runs take one field for each element.
        for (uint64_t i = 0; i < length; ++i) {
          v1::Field copy = field;
          if (!module_.Name(member.parent, member.index).empty()) {
            copy.set_name(Dotted(std::to_string(i), field.name()));
          }
          RETURN_IF_ERROR(Place(std::move(copy), i * stride, fields));
        }
        continue;
      }
      RETURN_IF_ERROR(Place(std::move(field), 0, fields));
    }
    return fields;
  }

  const EntryPoint& entry_;
  const Module& module_;
  int steps_ = 0;
};

uint32_t ExtentOf(const FieldList& fields) {
  uint64_t end = 0;
  for (const v1::Field& field : fields) end = std::max(end, EndOf(field));
  return end;
}

}  // namespace

v1::Scalar ScalarOf(const Instruction& type) {
  if (type.op == spv::OpTypeBool) return v1::BOOL;
  if (type.op == spv::OpTypePointer) return v1::ADDRESS;
  if (type.op != spv::OpTypeInt && type.op != spv::OpTypeFloat) return v1::SCALAR_UNSPECIFIED;
  // A second operand gives a float another encoding, such as bfloat16.
  const bool is_float = type.op == spv::OpTypeFloat && type.operands.size() == 1;
  const bool is_signed = type.op == spv::OpTypeInt && type[1] != 0;
  switch (type[0]) {
    case 8:
      return is_signed ? v1::I8 : v1::U8;
    case 16:
      return is_float ? v1::F16 : is_signed ? v1::I16 : v1::U16;
    case 32:
      return is_float ? v1::F32 : is_signed ? v1::I32 : v1::U32;
    case 64:
      return is_float ? v1::F64 : is_signed ? v1::I64 : v1::U64;
    default:
      return v1::SCALAR_UNSPECIFIED;
  }
}

std::optional<uint32_t> OffsetOf(const Module& module, uint32_t type, const Path& path) {
  uint32_t offset = 0;
  for (const uint32_t index : path) {
    if (index == kAnyIndex) return std::nullopt;
    const Instruction& outer = module.Def(type);
    const bool is_struct = outer.op == spv::OpTypeStruct;
    type = outer[is_struct ? index : 0];
    const auto step = is_struct ? module.Decoration(outer.id, spv::DecorationOffset, index)
                      : outer.op == spv::OpTypeVector
                          ? SizeOf(ScalarOf(module.Def(type)))
                          : module.Decoration(outer.id, spv::DecorationArrayStride);
    if (!step) return std::nullopt;
    offset += is_struct ? *step : *step * index;
  }
  return offset;
}

uint64_t EndOf(const v1::Field& field) {
  return field.offset() + uint64_t{field.count() - 1} * field.stride() +
         uint64_t{field.components()} * SizeOf(field.type());
}

uint32_t WholeWords(uint64_t bytes) { return CeilDiv(bytes, 4) * 4; }

absl::StatusOr<v1::BlockLayout> LayoutOfBlock(const EntryPoint& entry, uint32_t type,
                                              bool resizable) {
  const Module& module = entry.module;
  const Instruction& block = module.Def(type);
  if (block.op != spv::OpTypeStruct) return Damaged(fmt::format("block %{} is no struct", type));
  const uint32_t members = block.operands.size();
  const Instruction& last = module.Def(block[members - 1]);
  const bool has_array =
      last.op == spv::OpTypeRuntimeArray || (resizable && last.op == spv::OpTypeArray);

  Flattener flattener(entry);
  v1::BlockLayout layout;
  ASSIGN_OR_RETURN(*layout.mutable_fields(),
                   flattener.Members(block, has_array ? members - 1 : members, 0));
  if (!has_array) {
    const uint32_t extent = ExtentOf(layout.fields());
    layout.set_array_offset(resizable ? extent : WholeWords(extent));
    return layout;
  }
  ASSIGN_OR_RETURN(*layout.mutable_element(), flattener.Flatten(last[0], {type, members - 1}, 0));
  layout.set_array_offset(module.Decoration(type, spv::DecorationOffset, members - 1).value_or(0));
  // Members need not be declared in the order of their offsets.
  if (layout.array_offset() < ExtentOf(layout.fields())) {
    if (last.op == spv::OpTypeArray) return LayoutOfBlock(entry, type, /*resizable=*/false);
    return Damaged(fmt::format("the runtime array of block %{} overlaps another member", type));
  }
  layout.set_array_stride(module.Decoration(last.id, spv::DecorationArrayStride).value_or(0));
  layout.set_array_length(flattener.Length(last));
  if (layout.array_stride() == 0 || layout.array_stride() < ExtentOf(layout.element())) {
    return Damaged(fmt::format("the stride of array type %{} is less than an element", last.id));
  }
  return layout;
}

absl::StatusOr<v1::BlockLayout> LayoutBehind(const EntryPoint& entry, uint32_t pointer_type) {
  const Module& module = entry.module;
  const Instruction& pointee = module.Pointee(pointer_type);
  const Instruction& last = module.Def(pointee[pointee.operands.size() - 1]);
  const bool is_block = module.Decoration(pointee.id, spv::DecorationBlock).has_value();
  if (pointee.op == spv::OpTypeStruct &&
      (last.op == spv::OpTypeRuntimeArray || (is_block && last.op == spv::OpTypeArray))) {
    return LayoutOfBlock(entry, pointee.id, true);
  }
  v1::BlockLayout layout;
  const bool is_array = pointee.op == spv::OpTypeRuntimeArray;
  ASSIGN_OR_RETURN(*layout.mutable_element(),
                   Flattener(entry).Flatten(is_array ? pointee[0] : pointee.id, {}, 0));
  uint32_t alignment = 1;
  for (const v1::Field& field : layout.element()) {
    alignment = std::max(alignment, SizeOf(field.type()));
  }
  const uint32_t size = CeilDiv(std::max(ExtentOf(layout.element()), 1U), alignment) * alignment;
  const auto stride =
      module.Decoration(is_array ? pointee.id : pointer_type, spv::DecorationArrayStride);
  layout.set_array_stride(std::max(stride.value_or(0), size));
  return layout;
}

}  // namespace wgtune::spirv
