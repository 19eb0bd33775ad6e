#include "server/spirv/opencl_types.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "kernel/launch/scalar.h"

namespace wgtune::spirv {
namespace {

constexpr std::pair<const char*, v1::Scalar> kOpenClScalars[] = {
    {"char", v1::I8},  {"uchar", v1::U8},  {"short", v1::I16},  {"ushort", v1::U16},
    {"int", v1::I32},  {"uint", v1::U32},  {"long", v1::I64},   {"ulong", v1::U64},
    {"half", v1::F16}, {"float", v1::F32}, {"double", v1::F64},
};

v1::Field VectorField(v1::Scalar type, uint32_t components, uint32_t offset) {
  v1::Field field;
  field.set_offset(offset);
  field.set_type(type);
  field.set_components(components);
  field.set_count(1);
  field.set_stride(SizeOf(type) * (components == 3 ? 4 : components));
  return field;
}

// The type that an instruction assembles from raw words; SCALAR_UNSPECIFIED if it is none such.
v1::Scalar AssembledType(const Module& module, const Instruction& instruction) {
  const Instruction& type = module.Def(instruction.type);
  const v1::Scalar scalar = ScalarOf(type.op == spv::OpTypeVector ? module.Def(type[0]) : type);
  if (instruction.op == spv::OpExtInst && instruction[1] == GLSLstd450UnpackHalf2x16)
    return v1::F16;
  const bool assembles = (instruction.op == spv::OpBitcast && IsFloat(scalar)) ||
                         (instruction.op == spv::OpBitwiseOr && scalar == v1::U64);
  return assembles ? scalar : v1::SCALAR_UNSPECIFIED;
}

bool MovesBits(uint32_t op) {
  return op == spv::OpBitcast || op == spv::OpUConvert || op == spv::OpBitwiseOr ||
         op == spv::OpShiftLeftLogical || op == spv::OpShiftRightLogical ||
         op == spv::OpCompositeConstruct || op == spv::OpCompositeInsert;
}

}  // namespace

std::optional<v1::Field> FieldOfOpenClType(std::string type_name) {
  if (type_name.ends_with('*')) type_name.pop_back();
  for (const auto& [name, scalar] : kOpenClScalars) {
    if (type_name == name) return VectorField(scalar, 1, 0);
    for (const uint32_t components : {2, 3, 4, 8, 16}) {
      if (type_name == name + std::to_string(components)) return VectorField(scalar, components, 0);
    }
  }
  return std::nullopt;
}

std::map<uint32_t, v1::Scalar> TypesOfPushWords(const EntryPoint& entry, const DataFlow& flow) {
  const Module& module = entry.module;
  std::map<uint32_t, v1::Scalar> types;
  std::set<std::pair<uint32_t, v1::Scalar>> seen;
  for (const Instruction* instruction : entry.code) {
    const v1::Scalar type = AssembledType(module, *instruction);
    if (type == v1::SCALAR_UNSPECIFIED) continue;
    for (auto pending = IdOperands(*instruction); !pending.empty();) {
      const Instruction& source = module.Def(pending.back());
      pending.pop_back();
      if (!seen.insert({source.id, type}).second) continue;
      if (MovesBits(source.op)) std::ranges::copy(IdOperands(source), std::back_inserter(pending));
      if (source.op != spv::OpLoad) continue;
      for (const Place& place : flow.Targets(source[0])) {
        const auto offset = flow.Offset(place);
        if (!offset || module.Def(place.object)[0] != spv::StorageClassPushConstant) continue;
        // A double is a 64-bit integer first.
        if (!IsFloat(types[*offset])) types[*offset] = type;
      }
    }
  }
  return types;
}

std::vector<v1::Field> FieldsOf(const Argument& argument,
                                const google::protobuf::RepeatedPtrField<v1::Field>& declared,
                                const std::map<uint32_t, v1::Scalar>& word_types) {
  const uint64_t end = uint64_t{argument.offset} + argument.size;
  const auto word_type = [&](uint32_t offset) {
    const auto it = word_types.find(offset / 4 * 4);
    return it == word_types.end() ? v1::U32 : it->second;
  };
  std::vector<v1::Field> fields;
  if (const auto named = FieldOfOpenClType(argument.type_name)) {
    fields.push_back(VectorField(named->type(), named->components(), argument.offset));
  } else {
    for (v1::Field field : declared) {
      const uint64_t taken = fields.empty() ? argument.offset : EndOf(fields.back());
      if (field.offset() < taken || EndOf(field) > end) continue;
      const v1::Scalar type = word_type(field.offset());
      if (field.type() == v1::U32 && EndOf(field) == field.offset() + 4 &&
          field.offset() + SizeOf(type) <= end) {
        field = VectorField(type, type == v1::F16 ? 2 : 1, field.offset());
      }
      fields.push_back(std::move(field));
    }
  }
  // Less than a word, or in a block that the code never loads from.
  if (fields.empty() && argument.size != 0) {
    const v1::Scalar half = word_type(argument.offset) == v1::F16 ? v1::F16 : v1::U16;
    const v1::Scalar type = argument.size % 4 == 0 ? v1::U32 : argument.size == 2 ? half : v1::U8;
    fields.push_back(VectorField(type, argument.size / SizeOf(type), argument.offset));
  }
  // Adjacent scalars of one type take a list of values, as a vector does.
  const auto apart = [](const v1::Field& a, const v1::Field& b) {
    return a.type() != b.type() || EndOf(a) != b.offset() || a.count() != 1 || b.count() != 1;
  };
  if (fields.size() > 1 && std::ranges::adjacent_find(fields, apart) == fields.end()) {
    const v1::Scalar type = fields.front().type();
    const uint32_t offset = fields.front().offset();
    fields = {VectorField(type, (EndOf(fields.back()) - offset) / SizeOf(type), offset)};
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool whole = fields.size() == 1 || argument.name.empty();
    fields[i].set_name(whole ? argument.name : fmt::format("{}.{}", argument.name, i));
  }
  return fields;
}

}  // namespace wgtune::spirv
