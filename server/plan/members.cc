#include "server/plan/members.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "kernel/launch/nearest_name.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/job_keys.h"

namespace wgtune::plan {
namespace {

std::string MemberKey(const v1::Field& field) {
  return field.name().empty() ? fmt::format("@{}", field.offset()) : field.name();
}

std::vector<v1::Field> FieldsOfBuffer(const v1::BlockLayout& block, uint64_t bytes) {
  std::vector<v1::Field> fields(block.fields().begin(), block.fields().end());
  if (block.array_stride() == 0 || bytes <= block.array_offset()) return fields;
  for (v1::Field field : block.element()) {
    field.set_offset(block.array_offset() + field.offset());
    const uint64_t elements = (bytes - block.array_offset()) / block.array_stride();
    // One Field has one stride, so an element's inner array repeats only if it fills the element.
    if (field.count() <= 1) {
      field.set_count(elements);
      field.set_stride(block.array_stride());
    } else if (field.count() * field.stride() == block.array_stride()) {
      field.set_count(elements * field.count());
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace

absl::StatusOr<v1::Patch> Assignment::PatchFor(ChoiceView choice) const {
  ASSIGN_OR_RETURN(const uint64_t bits, value.Bits(choice));
  v1::Patch patch;
  patch.set_offset(offset);
  patch.set_data(&bits, SizeOf(value.type()));
  return patch;
}

Members::Members(std::vector<v1::Field> fields)
    : fields_(std::move(fields)), set_(fields_.size()) {}

Members::Members(const v1::BlockLayout& block, uint64_t bytes)
    : Members(FieldsOfBuffer(block, bytes)) {}

void Members::Reserve(uint32_t offset) {
  reserved_.push_back(offset);
  if (const auto place = Next(offset, std::nullopt); place && place->offset == offset) {
    set_[place->field] = true;
  }
}

std::vector<std::string> Members::Keys() const {
  std::vector<std::string> keys(fields_.size());
  std::transform(fields_.begin(), fields_.end(), keys.begin(), MemberKey);
  return keys;
}

std::vector<std::string> Members::Unset() const {
  std::vector<std::string> keys;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!set_[i]) keys.push_back(MemberKey(fields_[i]));
  }
  return keys;
}

std::optional<size_t> Members::Find(const std::string& name) const {
  if (name.empty()) return std::nullopt;
  // Compilers wrap blocks in structs, so the end of a dotted name will do if it is unique.
  std::vector<size_t> by_ending;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].name() == name) return i;
    if (fields_[i].name().ends_with("." + name)) by_ending.push_back(i);
  }
  return by_ending.size() == 1 ? std::optional(by_ending[0]) : std::nullopt;
}

std::optional<Members::Place> Members::Next(uint64_t offset, std::optional<size_t> only) const {
  std::optional<Place> first;
  for (size_t i = only.value_or(0); i < (only ? *only + 1 : fields_.size()); ++i) {
    const v1::Field& field = fields_[i];
    const uint64_t size = SizeOf(field.type());
    const uint64_t stride = field.count() > 1 ? std::max(field.stride(), 1U) : UINT32_MAX;
    const uint64_t within = offset > field.offset() ? offset - field.offset() : 0;
    uint64_t run = within / stride, component = CeilDiv(within % stride, size);
    if (component >= field.components()) {
      ++run;
      component = 0;
    }
    const uint64_t at = field.offset() + run * stride + component * size;
    if (run < std::max(field.count(), 1U) && (!first || at < first->offset)) first = {i, at};
  }
  return first;
}

absl::Status Members::Set(const std::string& path, const std::string& key, const v1::Values& values,
                          const Names& names) {
  const std::optional<size_t> named = Find(key);
  uint64_t offset = 0;
  if (named) {
    const v1::Field& field = fields_[*named];
    const uint64_t holds = uint64_t{field.components()} * std::max(field.count(), 1U);
    const uint64_t given = values.values_size();
    if (given > holds || (given < holds && field.count() <= 1)) {
      return BadInput("{}: `{}` holds {} of {}, but {} given", path, key, holds,
                      TypeName(field.type()), given == 1 ? "1 is" : fmt::format("{} are", given));
    }
  } else if (!key.starts_with('@') || !absl::SimpleAtoi(key.substr(1), &offset)) {
    return BadInput("{}: there is no member `{}`; {}", path, key, NameHint(key, Keys()));
  } else if (const auto place = Next(offset, named); !place || place->offset != offset) {
    return BadInput("{}: no number starts at byte {}; {}", path, offset, NameHint("", Keys()));
  }
  for (const std::string& text : values.values()) {
    const std::optional<Place> place = Next(offset, named);
    if (!place) return BadInput("{}: {} values run past the block", path, values.values_size());
    const v1::Scalar type = fields_[place->field].type();
    if (std::any_of(reserved_.begin(), reserved_.end(),
                    [&](uint64_t at) { return place->offset - at < SizeOf(v1::ADDRESS); })) {
      return BadInput("{}: byte {} holds a buffer's address; describe that buffer under `args`",
                      path, place->offset);
    }
    if (!taken_.insert(place->offset).second) {
      return BadInput("{}: another key sets byte {} already; keep one", path, place->offset);
    }
    ASSIGN_OR_RETURN(Number value, Number::Parse(path, text, type, names));
    assignments_.push_back({static_cast<uint32_t>(place->offset), std::move(value)});
    set_[place->field] = true;
    offset = place->offset + SizeOf(type);
  }
  return absl::OkStatus();
}

absl::Status Members::SetAll(const std::string& path,
                             const google::protobuf::Map<std::string, v1::Values>& table,
                             const Names& names) {
  for (const auto& [key, values] : InKeyOrder(table)) {
    RETURN_IF_ERROR(Set(PathOf(path, key), key, values, names));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::plan
