#include "client/cli/job/field_readers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "kernel/status/errors.h"
#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::StatusOr<int> EnumNumber(const TomlValue& value,
                               const google::protobuf::EnumDescriptor& type) {
  ASSIGN_OR_RETURN(const std::string text, value.Text());
  const auto letters = [](const std::string& name) {
    return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", ""}, {"-", ""}});
  };
  std::vector<std::string> names;
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string& name = type.value(i)->name();
    if (name.ends_with("_UNSPECIFIED")) continue;
    if (letters(name) == letters(text)) return type.value(i)->number();
    names.push_back(absl::AsciiStrToLower(name));
  }
  return value.Expected("one of " + absl::StrJoin(names, ", "));
}

absl::Status ReadMapEntry(const TomlValue& entry, const FieldDescriptor& field, Message& message) {
  if (entry.node().is_table()) {
    return entry.ForEachEntry([&](const TomlValue& member) {
      return ReadMapEntry(member.JoinedTo(entry), field, message);
    });
  }
  Message& pair = *message.GetReflection()->AddMessage(&message, &field);
  pair.GetReflection()->SetString(&pair, field.message_type()->map_key(), entry.key());
  return ReadField(entry, *field.message_type()->map_value(), pair);
}

absl::Status ReadMessage(const TomlValue& value, Message& message) {
  const google::protobuf::Descriptor* type = message.GetDescriptor();
  return type == v1::Values::descriptor() ? ReadField(value, *type->field(0), message)
                                          : ReadFields(value, message);
}

absl::Status ReadRepeatedField(const TomlValue& value, const FieldDescriptor& field,
                               Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  if (field.is_map()) {
    return value.ForEachEntry(
        [&](const TomlValue& entry) { return ReadMapEntry(entry, field, message); });
  }
  ASSIGN_OR_RETURN(auto scalars, value.Scalars());
  if (field.message_type() != nullptr) {
    return value.ForEachElement([&](const TomlValue& element) {
      return ReadMessage(element, *access.AddMessage(&message, &field));
    });
  }
  for (std::string& scalar : scalars) access.AddString(&message, &field, std::move(scalar));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadField(const TomlValue& value, const FieldDescriptor& field, Message& message) {
  if (field.is_repeated()) return ReadRepeatedField(value, field, message);
  const google::protobuf::Reflection& access = *message.GetReflection();
  const auto store = [&](auto setter, const auto& result) {
    if (result.ok()) (access.*setter)(&message, &field, *result);
    return result.status();
  };
  using google::protobuf::Reflection;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return store(&Reflection::SetString, value.Scalar());
    case FieldDescriptor::CPPTYPE_BOOL:
      return store(&Reflection::SetBool, value.Boolean());
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return store(&Reflection::SetDouble, value.Number());
    case FieldDescriptor::CPPTYPE_ENUM:
      return store(&Reflection::SetEnumValue, EnumNumber(value, *field.enum_type()));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ReadMessage(value, *access.MutableMessage(&message, &field));
    default: {
      const int64_t number = value.node().value_exact<int64_t>().value_or(-1);
      if (number < 0 || number > UINT32_MAX) return value.Expected("a count below 2^32");
      access.SetUInt32(&message, &field, number);
      return absl::OkStatus();
    }
  }
}

absl::Status ReadFields(const TomlValue& table, Message& message, KeyReaders special,
                        const TomlValue::Reader& other) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (std::ranges::count(special, field->name(), &KeyReaders::value_type::first) != 0) continue;
    special.emplace_back(field->name(), [field, &message](const TomlValue& value) {
      return ReadField(value, *field, message);
    });
  }
  std::erase_if(special, [](const auto& key) { return !key.second; });
  return table.ReadKeys(special, other);
}

}  // namespace wgtune::cli
