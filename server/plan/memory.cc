#include "server/plan/memory.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernel/launch/nearest_name.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/argument_names.h"
#include "server/plan/formats.h"

namespace wgtune::plan {
namespace {

// The file that gives a size where the job does not.
const v1::Data* SizingFile(const v1::Arg& arg) {
  if (arg.fill().has_data()) return &arg.fill().data();
  return arg.has_expect() ? &arg.expect() : nullptr;
}

void SetElement(v1::Scalar type, uint32_t components, v1::BlockLayout& layout) {
  layout.clear_element();
  v1::Field& field = *layout.add_element();
  field.set_type(type);
  field.set_components(components);
  field.set_count(1);
  field.set_stride(components * SizeOf(type));
  layout.set_array_stride(field.stride());
}

uint64_t LeastBytes(const v1::BlockLayout& block) {
  return block.array_offset() + uint64_t{block.array_stride()} * std::max(block.array_length(), 1U);
}

uint64_t MostBytes(v1::Resource::Kind kind, const v1::Limits& limits) {
  return kind == v1::Resource::UNIFORM_BUFFER ? limits.max_uniform_buffer_bytes()
                                              : limits.max_storage_buffer_bytes();
}

// The ids that invocations have, on each axis; an error where the kernel decides them.
absl::StatusOr<Dims> ReachOf(const Argument& argument, const char* key,
                             const ArgumentContext& context) {
  if (context.kernel.resources(argument.resource).access() == v1::UNUSED) return Dims{1, 1, 1};
  if (!context.coverage.range()) {
    return BadInput(
        "{}.{}: missing; a job with `groups` gives no range to take the size of {} from",
        argument.path, key, Describe(context.kernel, argument.resource));
  }
  Dims reach = *context.coverage.range();
  for (size_t axis = 0; axis < 3; ++axis) reach[axis] += context.coverage.offset()[axis];
  return reach;
}

void NoteAssumed(const Argument& argument, const std::string& what,
                 const ArgumentContext& context) {
  if (context.kernel.resources(argument.resource).access() == v1::UNUSED) return;
  const std::string note = fmt::format("Assumed {}.{}.", argument.path, what);
  // The descriptors of an array share a table.
  if (std::find(context.notes.begin(), context.notes.end(), note) == context.notes.end()) {
    context.notes.push_back(note);
  }
}

// `texels` is 0 if it is not known yet.
absl::StatusOr<const Format*> ChooseFormat(const Argument& argument, uint64_t texels,
                                           const ArgumentContext& context) {
  const v1::ImageType& type = context.kernel.resources(argument.resource).image();
  const std::string& given = argument.arg.format();
  if (!given.empty() && !type.format().empty() && given != type.format()) {
    return BadInput("{}.format: the module declares {}, not {}; remove the key", argument.path,
                    type.format(), given);
  }
  const std::string& name = given.empty() ? type.format() : given;
  const v1::Scalar sampled =
      type.sampled_type() == v1::SCALAR_UNSPECIFIED || IsFloat(type.sampled_type())
          ? v1::F32
          : type.sampled_type();
  std::vector<const Format*> fitting;
  std::vector<std::string> known;
  for (const Format& format : Formats()) {
    if (format.name == name && (format.sampled == sampled || !type.format().empty()))
      return &format;
    if (format.sampled != sampled) continue;
    fitting.push_back(&format);
    known.emplace_back(format.name);
  }
  if (!name.empty() || fitting.empty()) {
    return BadInput("{}.format: `{}` is not a format that reads as {}; {}", argument.path, name,
                    TypeName(sampled), NameHint(name, known));
  }
  const v1::Data* file = SizingFile(argument.arg);
  const auto of_file = std::find_if(fitting.begin(), fitting.end(), [&](const Format* format) {
    return file != nullptr && format->stored == file->type() &&
           (texels == 0 || TexelBytes(*format) * texels == file->bytes());
  });
  const Format* format = of_file == fitting.end() ? fitting[0] : *of_file;
  NoteAssumed(argument, fmt::format("format = \"{}\"", format->name), context);
  return format;
}

absl::Status SetFormat(const Argument& argument, uint64_t texels, const ArgumentContext& context,
                       worker::Memory& memory) {
  ASSIGN_OR_RETURN(const Format* format, ChooseFormat(argument, texels, context));
  memory.set_format(format->vulkan);
  SetElement(format->stored, format->components, *memory.mutable_layout());
  return absl::OkStatus();
}

absl::Status SizeImage(const Argument& argument, const ArgumentContext& context,
                       worker::Memory& memory) {
  constexpr uint64_t kMostTexels = uint64_t{1} << 32;
  constexpr uint32_t kCubeFaces = 6;
  const v1::ImageType& type = context.kernel.resources(argument.resource).image();
  const std::string path = argument.path + ".extent";
  const int dimensions = std::clamp<int>(type.dimensions(), 1, type.arrayed() ? 2 : 3);
  const int axes = dimensions + (type.arrayed() ? 1 : 0);
  Dims numbers = {1, 1, 1};
  if (argument.arg.extent().empty()) {
    ASSIGN_OR_RETURN(const Dims reach, ReachOf(argument, "extent", context));
    numbers = ToDims(std::span(reach).first(axes));
    if (type.cube()) numbers[0] = numbers[1] = std::max(numbers[0], numbers[1]);
    if (type.cube() && type.arrayed()) numbers[2] = CeilDiv(numbers[2], kCubeFaces) * kCubeFaces;
    NoteAssumed(argument,
                fmt::format("extent = [{}], from the range",
                            fmt::join(std::span(numbers).first(axes), ", ")),
                context);
  } else if (argument.arg.extent_size() != axes) {
    return BadInput("{}: {} is a {}D image{}, so it takes {} numbers, not {}", path,
                    Describe(context.kernel, argument.resource), dimensions,
                    type.arrayed() ? " with layers" : "", axes, argument.arg.extent_size());
  }
  for (int axis = 0; axis < argument.arg.extent_size(); ++axis) {
    ASSIGN_OR_RETURN(numbers[axis],
                     FixedCount(path, argument.arg.extent(axis), context.parameters.fixed_names()));
  }
  const Dims extent = ToDims(std::span(numbers).first(dimensions));
  const uint32_t layers = type.arrayed() ? numbers[dimensions] : type.cube() ? kCubeFaces : 1;
  if (type.cube() && (extent[0] != extent[1] || layers % kCubeFaces != 0)) {
    return BadInput("{}: a cube image is square, and its layers come in sixes", path);
  }
  if (Volume(extent) > kMostTexels / layers) {
    return BadInput("{}: more than {} texels; make it smaller", path, kMostTexels);
  }
  const uint64_t texels = Volume(extent) * layers;
  RETURN_IF_ERROR(SetFormat(argument, texels, context, memory));
  Assign(extent, memory.mutable_image()->mutable_extent());
  memory.mutable_image()->set_layers(layers);
  *memory.mutable_image()->mutable_type() = type;
  memory.set_bytes(texels * memory.layout().array_stride());
  return absl::OkStatus();
}

// The value of `count` or `bytes`; if it differs between candidates, the largest up to `most`.
absl::StatusOr<int64_t> LargestNeed(const std::string& path, const std::string& text, int64_t most,
                                    const ArgumentContext& context) {
  // So that no size in bytes overflows.
  constexpr int64_t kMostCounted = int64_t{1} << 40;
  ASSIGN_OR_RETURN(Count count,
                   Count::Parse(path, text, context.parameters.names(), 1, kMostCounted));
  ASSIGN_OR_RETURN(int64_t largest, count.Value(context.coverage.baseline()));
  if (count.expression().IsFixed()) return largest;
  for (const Choice& choice : context.sample()) {
    const int64_t need = count.expression().TryEvaluate(choice).value_or(0);
    if (need <= most) largest = std::max(largest, need);
  }
  context.inputs.needs.push_back({std::move(count), largest});
  return largest;
}

uint64_t BytesOfCount(const v1::BlockLayout& block, uint64_t count) {
  uint64_t bytes = 0;
  const bool overflows = __builtin_mul_overflow(count, block.array_stride(), &bytes) ||
                         __builtin_add_overflow(bytes, block.array_offset(), &bytes);
  return overflows ? UINT64_MAX : bytes;
}

absl::StatusOr<uint64_t> BufferBytes(const Argument& argument, const v1::BlockLayout& block,
                                     const ArgumentContext& context) {
  const v1::Arg& arg = argument.arg;
  const v1::Resource& resource = context.kernel.resources(argument.resource);
  const uint64_t most = MostBytes(resource.kind(), context.limits);
  const std::string path = argument.path + ".count";
  if (!arg.bytes().empty()) {
    if (!arg.count().empty()) return BadInput("{}: give `count` or `bytes`, not both", path);
    return LargestNeed(argument.path + ".bytes", arg.bytes(), most, context);
  }
  if (!arg.count().empty()) {
    if (block.array_stride() == 0) {
      return BadInput("{}: {} has no array to count, and is {} bytes; remove the key", path,
                      Describe(context.kernel, argument.resource), block.array_offset());
    }
    const int64_t room = (static_cast<int64_t>(most) - block.array_offset()) / block.array_stride();
    ASSIGN_OR_RETURN(const int64_t count, LargestNeed(path, arg.count(), room, context));
    const uint64_t bytes = BytesOfCount(block, count);
    if (bytes >= LeastBytes(block)) return bytes;
    return BadInput("{}: {} needs {} bytes, but count = {} gives {}; set count = {}", path,
                    Describe(context.kernel, argument.resource), LeastBytes(block), count, bytes,
                    block.array_length());
  }
  if (const v1::Data* file = SizingFile(arg)) {
    if (block.array_stride() != 0 && file->bytes() > block.array_offset() &&
        (file->bytes() - block.array_offset()) % block.array_stride() != 0) {
      return BadInput("{}: the file's {} bytes are not a whole number of {}-byte elements",
                      argument.path, file->bytes(), block.array_stride());
    }
    return file->bytes();
  }
  if (!resource.constant_data().empty()) {
    return std::max<uint64_t>(resource.constant_data().size(), LeastBytes(block));
  }
  if (block.array_stride() == 0 || block.array_length() != 0) return LeastBytes(block);
  ASSIGN_OR_RETURN(const Dims reach, ReachOf(argument, "count", context));
  const uint64_t bytes = BytesOfCount(block, Volume(reach));
  if (bytes > most) {
    return BadInput(
        "{}: missing, and one element per invocation ({} bytes) is over the device's "
        "limit of {} bytes; set it",
        path, bytes, most);
  }
  NoteAssumed(argument, fmt::format("count = {}, one element per invocation", Volume(reach)),
              context);
  return bytes;
}

absl::Status SizeBuffer(const Argument& argument, const ArgumentContext& context,
                        worker::Memory& memory) {
  const v1::Resource& resource = context.kernel.resources(argument.resource);
  const v1::Arg& arg = argument.arg;
  v1::BlockLayout& layout = *memory.mutable_layout();
  if (IsTexelBuffer(resource.kind())) {
    RETURN_IF_ERROR(SetFormat(argument, 0, context, memory));
  } else {
    layout = resource.block();
  }
  ASSIGN_OR_RETURN(const uint64_t bytes, BufferBytes(argument, layout, context));
  const char* key = !arg.count().empty() ? ".count" : !arg.bytes().empty() ? ".bytes" : "";
  RETURN_IF_ERROR(CheckBufferSize(argument.path + key, argument.resource, bytes, context));
  if (bytes < LeastBytes(layout)) {
    return BadInput("{}{}: {} bytes are less than one texel", argument.path, key, bytes);
  }
  memory.set_bytes(bytes);
  if (arg.type() != v1::SCALAR_UNSPECIFIED) {
    if (!v1::Scalar_IsValid(arg.type()) || arg.type() == v1::ADDRESS || arg.type() == v1::BOOL) {
      return BadInput("{}.type: give a type of number, such as f16 or u8", argument.path);
    }
    if (layout.array_stride() == 0) layout.Clear();
    SetElement(arg.type(), 1, layout);
  }
  // The array runs to the end of the memory, whatever length the module declares.
  layout.set_array_length(0);
  return absl::OkStatus();
}

}  // namespace

bool IsImage(v1::Resource::Kind kind) {
  return kind == v1::Resource::STORAGE_IMAGE || kind == v1::Resource::SAMPLED_IMAGE ||
         kind == v1::Resource::COMBINED_IMAGE_SAMPLER;
}

bool IsTexelBuffer(v1::Resource::Kind kind) {
  return kind == v1::Resource::STORAGE_TEXEL_BUFFER || kind == v1::Resource::UNIFORM_TEXEL_BUFFER;
}

absl::StatusOr<worker::Memory> SizeMemory(const Argument& argument,
                                          const ArgumentContext& context) {
  worker::Memory memory;
  memory.set_name(argument.key);
  RETURN_IF_ERROR(IsImage(context.kernel.resources(argument.resource).kind())
                      ? SizeImage(argument, context, memory)
                      : SizeBuffer(argument, context, memory));
  return memory;
}

absl::Status CheckBufferSize(const std::string& path, int resource, uint64_t bytes,
                             const ArgumentContext& context) {
  const v1::Resource& bound = context.kernel.resources(resource);
  const uint64_t least = std::max<uint64_t>(LeastBytes(bound.block()), 1);
  const uint64_t most = MostBytes(bound.kind(), context.limits);
  if (bytes < least) {
    return BadInput("{}: {} needs {} bytes, but gets {}; make it larger", path,
                    Describe(context.kernel, resource), least, bytes);
  }
  if (bytes > most) {
    return BadInput("{}: {} gets {} bytes, over the device's limit of {}; make it smaller", path,
                    Describe(context.kernel, resource), bytes, most);
  }
  return absl::OkStatus();
}

const Format* FormatOf(const worker::Memory& memory) {
  for (const Format& format : Formats()) {
    if (format.vulkan == memory.format()) return &format;
  }
  return nullptr;
}

std::vector<v1::Scalar> ScalarsOf(const v1::BlockLayout& layout) {
  std::vector<v1::Scalar> types;
  for (const auto* fields : {&layout.fields(), &layout.element()}) {
    for (const v1::Field& field : *fields) {
      if (std::find(types.begin(), types.end(), field.type()) == types.end()) {
        types.push_back(field.type());
      }
    }
  }
  return types;
}

uint64_t ElementsOf(const worker::Memory& memory) {
  const v1::BlockLayout& layout = memory.layout();
  return layout.array_stride() == 0
             ? 0
             : (memory.bytes() - layout.array_offset()) / layout.array_stride();
}

}  // namespace wgtune::plan
