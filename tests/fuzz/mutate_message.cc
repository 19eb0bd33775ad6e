#include <absl/strings/ascii.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <bit>

#include "tests/fuzz/mutate.h"

namespace wgtune::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Protobuf refuses a whole message for a string that is not UTF-8.
std::string MutateString(const std::string& old, const FieldDescriptor& field, Dice& dice) {
  std::string text = MutateText(old, dice);
  if (field.type() == FieldDescriptor::TYPE_STRING) {
    std::erase_if(text, [](char c) { return !absl::ascii_isascii(c); });
  }
  return text;
}

void MutateNumber(Message& message, const FieldDescriptor* field, Dice& dice) {
  const auto& access = *message.GetReflection();
  const bool many = field->is_repeated();
  const auto put = [&](auto add, auto set, auto value) {
    (access.*(many ? add : set))(&message, field, value);
  };
  using Access = google::protobuf::Reflection;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Access::AddBool, &Access::SetBool, dice.Below(2) == 0);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Access::AddEnumValue, &Access::SetEnumValue, static_cast<int>(dice.Below(16)));
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Access::AddUInt32, &Access::SetUInt32, dice.Number());
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(&Access::AddUInt64, &Access::SetUInt64, dice.Number());
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Access::AddInt64, &Access::SetInt64, dice.Number());
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Access::AddDouble, &Access::SetDouble, std::bit_cast<double>(dice.Number()));
    default:
      return access.ClearField(&message, field);
  }
}

// Changes one field, at any depth, and prefers those that are set.
void MutateFields(Message& message, Dice& dice) {
  const auto& access = *message.GetReflection();
  const auto& type = *message.GetDescriptor();
  std::vector<const FieldDescriptor*> present;
  access.ListFields(message, &present);
  const FieldDescriptor* field = present.empty() || dice.Below(3) == 0
                                     ? type.field(dice.Below(type.field_count()))
                                     : dice.Pick(present);
  const int size = field->is_repeated() ? access.FieldSize(message, field) : 0;
  // One past the last element adds one.
  const int index = size == 0 || dice.Below(4) == 0 ? size : dice.Below(size);
  if (dice.Below(10) == 0) {
    size > 0 ? access.RemoveLast(&message, field) : access.ClearField(&message, field);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    MutateFields(!field->is_repeated() ? *access.MutableMessage(&message, field)
                 : index == size       ? *access.AddMessage(&message, field)
                                       : *access.MutableRepeatedMessage(&message, field, index),
                 dice);
  } else if (field->cpp_type() != FieldDescriptor::CPPTYPE_STRING) {
    MutateNumber(message, field, dice);
  } else if (field->is_repeated()) {
    if (index == size) access.AddString(&message, field, "1");
    const std::string old = access.GetRepeatedString(message, field, index);
    access.SetRepeatedString(&message, field, index, MutateString(old, *field, dice));
  } else {
    access.SetString(&message, field, MutateString(access.GetString(message, field), *field, dice));
  }
}

}  // namespace

std::string MutateJobSpec(std::string input, Dice& dice) {
  v1::JobSpec spec;
  if (!spec.ParseFromString(input)) return dice.Scramble(std::move(input));
  MutateFields(spec, dice);
  return spec.SerializeAsString();
}

std::string MutateExport(std::string input, Dice& dice) {
  std::vector<v1::ExportRecord> records = SplitRecords(input);
  if (records.empty()) return dice.Scramble(std::move(input));
  const auto chosen = records.begin() + dice.Below(records.size());
  if (const size_t way = dice.Below(10); way == 0) {
    records.erase(chosen);
  } else if (way == 1) {
    records.insert(chosen, v1::ExportRecord(dice.Pick(records)));
  } else {
    MutateFields(*chosen, dice);
  }
  return JoinRecords(records);
}

std::string JoinRecords(const std::vector<v1::ExportRecord>& records) {
  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  for (const v1::ExportRecord& record : records) {
    google::protobuf::util::SerializeDelimitedToZeroCopyStream(record, &stream);
  }
  return bytes;
}

std::vector<v1::ExportRecord> SplitRecords(const std::string& bytes) {
  google::protobuf::io::ArrayInputStream stream(bytes.data(), bytes.size());
  std::vector<v1::ExportRecord> records(1);
  while (
      google::protobuf::util::ParseDelimitedFromZeroCopyStream(&records.back(), &stream, nullptr)) {
    records.emplace_back();
  }
  records.pop_back();
  return records;
}

}  // namespace wgtune::fuzz
