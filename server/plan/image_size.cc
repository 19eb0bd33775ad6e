#include "server/plan/image_size.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernel/launch/nearest_name.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/plan/argument_names.h"
#include "server/plan/memory.h"

namespace wgtune::plan {
namespace {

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

}  // namespace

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

}  // namespace wgtune::plan
