#include "server/plan/contents.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernel/launch/formats.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/memory.h"

namespace wgtune::plan {
namespace {

// The worker draws integers below this unless it is told otherwise.
constexpr uint64_t kDefaultIntegerLimit = 128;
// An in-out array of integers this short is taken for counters.
constexpr uint64_t kMostCounters = 4;
// A field with more components is an array.
constexpr uint32_t kWidestVector = 16;

absl::Status CheckFile(const std::string& path, const v1::Data& file,
                       const worker::Memory& memory) {
  const std::vector<v1::Scalar> types = ScalarsOf(memory.layout());
  const bool fits = std::any_of(types.begin(), types.end(), [&](v1::Scalar type) {
    return SizeOf(type) == SizeOf(file.type()) && IsFloat(type) == IsFloat(file.type());
  });
  const bool raw = file.type() == v1::SCALAR_UNSPECIFIED || types.empty() ||
                   (file.type() == v1::U8 && types.size() > 1);
  if (!raw && !fits) {
    return BadInput("{}: the file holds {}, but `{}` holds {}; convert the file{}", path,
                    TypeName(file.type()), memory.name(), TypeName(types.back()),
                    memory.format() != 0 ? ""
                                         : fmt::format(", or set type = \"{}\" if the kernel "
                                                       "unpacks them",
                                                       TypeName(file.type())));
  }
  if (file.bytes() != memory.bytes()) {
    return BadInput("{}: the file has {} bytes, but `{}` has {}; change the file or the {}", path,
                    file.bytes(), memory.name(), memory.bytes(),
                    memory.has_image() ? "extent" : "count");
  }
  if (file.sha256().empty()) return BadInput("{}: the file has no SHA-256; upload it first", path);
  return absl::OkStatus();
}

// Checks a number against every type that it will fill. `is_end` marks the excluded end of a range.
absl::StatusOr<double> FillNumber(const std::string& path, const std::string& text, bool is_end,
                                  const v1::BlockLayout& layout, const Names& names) {
  const auto& fields = layout.element().empty() ? layout.fields() : layout.element();
  const v1::Scalar first = fields.empty() ? v1::U8 : fields[0].type();
  ASSIGN_OR_RETURN(const double value, Within(path, ParseReal(text, first, names)));
  for (const v1::Field& field : fields) {
    const double stored = is_end && !IsFloat(field.type()) ? value - 1 : value;
    RETURN_IF_ERROR(Within(path, RealBits(stored, field.type()).status()));
  }
  return value;
}

absl::Status SetRandom(const std::string& path, const v1::Fill::Random& random, const Names& names,
                       worker::Memory& memory) {
  if (random.max().empty()) return BadInput("{}.max: missing; a range needs its end", path);
  ASSIGN_OR_RETURN(const double min,
                   FillNumber(path + ".min", random.min().empty() ? "0" : random.min(), false,
                              memory.layout(), names));
  ASSIGN_OR_RETURN(const double max,
                   FillNumber(path + ".max", random.max(), true, memory.layout(), names));
  if (!(min < max) || !std::isfinite(max - min)) {
    return BadInput(
        "{}: min = {} and max = {} leave nothing to draw; both must be finite, and max "
        "is excluded",
        path, min, max);
  }
  memory.mutable_contents()->mutable_random()->set_min(min);
  memory.mutable_contents()->mutable_random()->set_max(max);
  return absl::OkStatus();
}

bool HoldsOnlyIntegers(const v1::BlockLayout& layout) {
  return !layout.element().empty() &&
         std::none_of(layout.element().begin(), layout.element().end(),
                      [](const v1::Field& field) { return IsFloat(field.type()); });
}

void SetDefaultRandom(const worker::Workload& workload, worker::Memory& memory) {
  if (const Format* format = FormatOf(memory); format != nullptr && format->random_max != 0) {
    memory.mutable_contents()->mutable_random()->set_min(format->random_min);
    memory.mutable_contents()->mutable_random()->set_max(format->random_max);
    return;
  }
  // Integers may be indices, so they stay within the shortest array that the kernel could index.
  uint64_t limit = kDefaultIntegerLimit;
  for (const worker::Memory& other : workload.memories()) {
    const uint64_t elements = ElementsOf(other);
    if (elements > 1 && other.access() != v1::UNUSED) limit = std::min(limit, elements);
  }
  if (limit < kDefaultIntegerLimit) memory.mutable_contents()->set_integer_limit(limit);
}

// An integer member beside the data is a length or a counter, which a random value would send out
// of bounds. Returns the keys of those that are zeroed and not set.
std::vector<std::string> ZeroIntegerMembers(const Members& members, worker::Memory& memory) {
  const std::vector<std::string> keys = members.Keys(), unset = members.Unset();
  std::vector<std::string> zeroed;
  for (int i = 0; i < memory.layout().fields_size(); ++i) {
    const v1::Field& field = memory.layout().fields(i);
    if (IsFloat(field.type()) || field.count() > 1 || field.components() > kWidestVector) continue;
    v1::Patch& patch = *memory.mutable_contents()->add_patches();
    patch.set_offset(field.offset());
    patch.mutable_data()->assign(field.components() * SizeOf(field.type()), '\0');
    if (std::find(unset.begin(), unset.end(), keys[i]) != unset.end()) zeroed.push_back(keys[i]);
  }
  return zeroed;
}

void SetDefaultFill(const Argument& argument, const Members& members,
                    const ArgumentContext& context, const worker::Workload& workload,
                    worker::Memory& memory) {
  const v1::Resource& resource = context.kernel.resources(argument.resource);
  const std::string table = resource.holds_arguments() ? "args" : argument.path + ".values";
  const bool is_parameters =
      resource.kind() == v1::Resource::UNIFORM_BUFFER || resource.holds_arguments();
  const bool is_counters = memory.access() == v1::IN_OUT && memory.layout().fields().empty() &&
                           HoldsOnlyIntegers(memory.layout()) &&
                           ElementsOf(memory) <= kMostCounters;
  std::vector<std::string> zeros;
  if (!resource.constant_data().empty()) {
    memory.mutable_contents()->set_value(0);
    memory.mutable_contents()->add_patches()->set_data(resource.constant_data());
  } else if (!argument.arg.fill().has_random() && (is_parameters || is_counters)) {
    memory.mutable_contents()->set_value(0);
    zeros = members.Unset();
  } else {
    SetDefaultRandom(workload, memory);
    zeros = ZeroIntegerMembers(members, memory);
  }
  if (memory.access() != v1::UNUSED && memory.access() != v1::OUT) {
    NoteZeros(zeros, table, context.notes);
  }
}

absl::Status SetFill(const Argument& argument, const Members& members,
                     const ArgumentContext& context, const worker::Workload& workload,
                     worker::Memory& memory) {
  const v1::Fill& fill = argument.arg.fill();
  const std::string path = argument.path + ".fill";
  const Names& names = context.parameters.fixed_names();
  if (fill.has_data()) {
    RETURN_IF_ERROR(CheckFile(path, fill.data(), memory));
    memory.mutable_contents()->set_sha256(fill.data().sha256());
    return absl::OkStatus();
  }
  if (fill.has_value()) {
    ASSIGN_OR_RETURN(const double value,
                     FillNumber(path, fill.value(), false, memory.layout(), names));
    memory.mutable_contents()->set_value(value);
  } else if (fill.iota()) {
    memory.mutable_contents()->set_iota(true);
  } else if (!fill.random().min().empty() || !fill.random().max().empty()) {
    RETURN_IF_ERROR(SetRandom(path, fill.random(), names, memory));
  } else {
    SetDefaultFill(argument, members, context, workload, memory);
    return absl::OkStatus();
  }
  // The fill describes the array, not the members in front of it.
  if (!memory.layout().element().empty()) {
    NoteZeros(ZeroIntegerMembers(members, memory), argument.path + ".values", context.notes);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetContents(const Argument& argument, const Members& members, uint32_t index,
                         const ArgumentContext& context, worker::Workload& workload) {
  worker::Memory& memory = *workload.mutable_memories(index);
  RETURN_IF_ERROR(SetFill(argument, members, context, workload, memory));
  for (const Assignment& assignment : members.assignments()) {
    ASSIGN_OR_RETURN(*memory.mutable_contents()->add_patches(),
                     assignment.PatchFor(context.coverage.baseline()));
    if (assignment.value.IsFixed()) continue;
    context.inputs.updates.push_back({index, assignment});
    AddNote(fmt::format("{}.values depend on the candidate: a pin that changes them is not served "
                        "to the library.",
                        argument.path),
            context.notes);
  }
  if (!argument.arg.has_expect()) return absl::OkStatus();
  const std::string path = argument.path + ".expect";
  if (memory.access() != v1::OUT && memory.access() != v1::IN_OUT) {
    return BadInput(
        "{}: `{}` is not an output, so it is never compared; to give it contents, use "
        "fill = {{ file = ... }}",
        path, memory.name());
  }
  RETURN_IF_ERROR(CheckFile(path, argument.arg.expect(), memory));
  memory.set_expect_sha256(argument.arg.expect().sha256());
  return absl::OkStatus();
}

void NoteZeros(const std::vector<std::string>& keys, const std::string& table,
               std::vector<std::string>& notes) {
  if (keys.empty()) return;
  AddNote(fmt::format("Left out of `{}`, so zero: {}.", table, fmt::join(keys, ", ")), notes);
}

}  // namespace wgtune::plan
