#include "client/cli/program/captured_job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "client/cli/job/printable.h"
#include "kernel/launch/formats.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

using layer::CapturedDescriptor;

// Floats are in quotes, where they keep every bit and may be infinite.
std::string ScalarText(uint64_t bits, v1::Scalar type) {
  const uint32_t unused = 64 - 8 * SizeOf(type);
  switch (type) {
    case v1::BOOL:
      return bits != 0 ? "true" : "false";
    case v1::F16:
      return fmt::format("\"{}\"", static_cast<double>(std::bit_cast<_Float16, uint16_t>(bits)));
    case v1::F32:
      return fmt::format("\"{}\"", static_cast<double>(std::bit_cast<float, uint32_t>(bits)));
    case v1::F64:
      return fmt::format("\"{}\"", std::bit_cast<double>(bits));
    case v1::U64:
    case v1::ADDRESS:
      return fmt::format("\"{}\"", bits);
    default:
      return IsSigned(type) ? fmt::to_string(static_cast<int64_t>(bits << unused) >> unused)
                            : fmt::to_string(bits << unused >> unused);
  }
}

std::string NameComment(const std::string& name) {
  return name.empty() ? "" : "  # " + Printable(name);
}

std::string StringLiteral(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool special = c < ' ' || c == '"' || c == '\\' || c == 0x7f;
    literal += special ? fmt::format("\\u{:04x}", c) : std::string(1, static_cast<char>(c));
  }
  return literal + "\"";
}

std::string ConstantsTable(const layer::PipelineFacts& pipeline, const v1::Kernel& kernel) {
  std::string table;
  for (const v1::Constant& constant : kernel.constants()) {
    const uint64_t bits = pipeline.ValueOf(constant.id(), constant.default_bits());
    if (bits == constant.default_bits() ||
        std::ranges::count(kernel.geometry().size_ids(), int64_t{constant.id()}) != 0) {
      continue;
    }
    table += fmt::format("\"id:{}\" = {}{}\n", constant.id(), ScalarText(bits, constant.type()),
                         NameComment(constant.name()));
  }
  return table.empty() ? "" : "\n[constants]\n" + table;
}

std::string PushTable(const std::string& push, const v1::Kernel& kernel) {
  std::string table;
  for (const v1::Field& field : kernel.push()) {
    const size_t size = SizeOf(field.type());
    for (size_t run = 0; run < std::max(field.count(), 1U); ++run) {
      const size_t start = field.offset() + run * field.stride();
      std::vector<std::string> values;
      for (size_t at = start; values.size() < field.components() && at + size <= push.size();
           at += size) {
        uint64_t bits = 0;
        std::memcpy(&bits, &push[at], size);
        values.push_back(ScalarText(bits, field.type()));
      }
      if (values.empty()) break;
      table += fmt::format("\"@{}\" = [{}]{}\n", start, fmt::join(values, ", "),
                           NameComment(field.name()));
    }
  }
  return table.empty() ? "" : "\n[push]\n" + table;
}

// A descriptor that the kernel uses.
struct UsedDescriptor {
  const CapturedDescriptor* captured;
  const v1::Resource* resource;
  std::string key;
};

absl::StatusOr<std::vector<UsedDescriptor>> UsedDescriptors(const layer::CapturedDispatch& dispatch,
                                                            const v1::Kernel& kernel) {
  std::vector<UsedDescriptor> used;
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() == v1::Resource::ADDRESSED_BUFFER) {
      return BadInput("it reaches memory through device addresses, which a capture cannot follow");
    }
    if (!resource.constant_data().empty() || resource.has_literal_sampler()) continue;
    const std::string key = fmt::format("{}.{}", resource.set(), resource.binding());
    const size_t before = used.size();
    for (const CapturedDescriptor& captured : dispatch.descriptors) {
      if (captured.set != resource.set() || captured.binding != resource.binding()) continue;
      if (resource.descriptors() != 0 && captured.element >= resource.descriptors()) continue;
      used.push_back(
          {&captured, &resource,
           resource.descriptors() == 1 ? key : fmt::format("{}[{}]", key, captured.element)});
    }
    if (used.size() - before < std::max(resource.descriptors(), 1U) &&
        resource.access() != v1::UNUSED) {
      return BadInput("binding {} is used in a way that the layer does not recognize", key);
    }
  }
  return used;
}

bool MayWrite(const UsedDescriptor& use) {
  return use.resource->access() == v1::OUT || use.resource->access() == v1::IN_OUT;
}

// A job's arguments share all of their memory or none.
absl::Status CheckOverlaps(const std::vector<UsedDescriptor>& used) {
  for (const UsedDescriptor& written : used) {
    for (const UsedDescriptor& other : used) {
      const CapturedDescriptor &a = *written.captured, &b = *other.captured;
      if (MayWrite(written) && a.object == b.object && a.file != b.file &&
          a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes) {
        return BadInput("bindings {} and {} overlap in part", written.key, other.key);
      }
    }
  }
  return absl::OkStatus();
}

// Empty for a plain buffer.
std::string_view FormatName(const CapturedDescriptor& captured) {
  const auto format = std::ranges::find(Formats(), captured.format, &Format::vulkan);
  return format == Formats().end() ? "" : format->name;
}

// Vulkan leaves such a mismatch undefined, although drivers put up with it.
absl::Status CheckFormats(const std::vector<UsedDescriptor>& used) {
  for (const UsedDescriptor& use : used) {
    const std::string& declared = use.resource->image().format();
    if (!declared.empty() && declared != FormatName(*use.captured)) {
      return BadInput("binding {} is declared as {}, but the program binds {}", use.key, declared,
                      FormatName(*use.captured));
    }
  }
  return absl::OkStatus();
}

std::string ShapeKeys(const UsedDescriptor& use) {
  const CapturedDescriptor& captured = *use.captured;
  std::string keys;
  if (captured.format != 0) keys = fmt::format("format = \"{}\"\n", FormatName(captured));
  if (captured.layers == 0) return keys + fmt::format("bytes = {}\n", captured.bytes);
  const v1::ImageType& type = use.resource->image();
  std::vector<uint32_t> extent(captured.extent.begin(), captured.extent.end());
  extent.resize(std::clamp(type.dimensions(), 1U, 3U));
  if (type.arrayed()) extent.push_back(captured.layers);
  return keys + fmt::format("extent = [{}]\n", fmt::join(extent, ", "));
}

void AddArgument(const UsedDescriptor& use, const std::vector<UsedDescriptor>& used,
                 const std::string& stem, CapturedJob& job) {
  // In the order of VkSamplerAddressMode.
  constexpr std::array kAddressing = {"repeat", "mirrored_repeat", "clamp_to_edge",
                                      "clamp_to_border"};
  const CapturedDescriptor& captured = *use.captured;
  const v1::Resource& resource = *use.resource;
  if (resource.descriptors() == 0 && captured.element == 0) {
    job.toml +=
        fmt::format("\n[args.\"{}.{}\"]\ndescriptors = {}\n", captured.set, captured.binding,
                    std::ranges::count(used, &resource, &UsedDescriptor::resource));
  }
  job.toml += fmt::format("\n[args.\"{}\"]{}\n", use.key,
                          NameComment(resource.names().empty() ? "" : resource.names(0)));
  if (resource.kind() == v1::Resource::SAMPLER ||
      resource.kind() == v1::Resource::COMBINED_IMAGE_SAMPLER) {
    job.toml += fmt::format("sampler = {{ linear = {}, addressing = \"{}\", unnormalized = {} }}\n",
                            captured.sampler.linear, kAddressing.at(captured.sampler.addressing),
                            captured.sampler.unnormalized);
  }
  if (captured.file.empty()) return;
  const auto shares = [&](const UsedDescriptor& other) {
    return other.captured->file == captured.file;
  };
  if (const UsedDescriptor& owner = *std::ranges::find_if(used, shares); &owner != &use) {
    job.toml += fmt::format("same_as = \"{}\"\n", owner.key);
    return;
  }
  job.toml += ShapeKeys(use);
  // What is never read need not be kept.
  if (std::ranges::any_of(used, [&](const UsedDescriptor& other) {
        const v1::Access access = other.resource->access();
        return shares(other) && access != v1::OUT && access != v1::UNUSED;
      })) {
    const std::string name = fmt::format("{}.{}.bin", stem, job.inputs.size());
    job.inputs[captured.file] = name;
    job.toml += fmt::format("fill = {{ file = \"{}\" }}\n", name);
  }
}

}  // namespace

layer::Triple SizeOfDispatch(const layer::CapturedDispatch& dispatch, const v1::Kernel& kernel) {
  layer::Triple size = {};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = dispatch.pipeline.ValueOf(kernel.geometry().size_ids(axis),
                                           kernel.geometry().declared(axis));
  }
  return size;
}

absl::StatusOr<CapturedJob> JobOfDispatch(const layer::CapturedDispatch& dispatch,
                                          const v1::Kernel& kernel, const std::string& stem) {
  if (!kernel.geometry().size_input_ids().empty()) {
    return BadInput("its size is computed from other constants");
  }
  ASSIGN_OR_RETURN(const std::vector<UsedDescriptor> used, UsedDescriptors(dispatch, kernel));
  RETURN_IF_ERROR(CheckOverlaps(used));
  RETURN_IF_ERROR(CheckFormats(used));
  const layer::PipelineKey& key = dispatch.pipeline.key;
  const layer::Triple size = SizeOfDispatch(dispatch, kernel);
  std::array<uint64_t, 3> range = {};
  for (size_t axis = 0; axis < 3; ++axis)
    range[axis] = uint64_t{size[axis]} * dispatch.groups[axis];

  CapturedJob job;
  job.toml = fmt::format(
      "# A dispatch of {} groups, as `wgtune record` saw it.\n"
      "kernel = \"{}.spv\"\nentry = {}\nglobal = [{}]\nbaseline.local = [{}]\n"
      "tolerance = {{ rel = 0.0, abs = 0.0 }}\n",
      fmt::join(dispatch.groups, "x"), stem, StringLiteral(key.entry), fmt::join(range, ", "),
      fmt::join(size, ", "));
  if (key.robust) job.toml += "options.robustness = true\n";
  if (key.subgroup != 0) {
    job.toml += fmt::format("baseline.subgroup = {0}\nspace.subgroup = [{0}]\n", key.subgroup);
  }
  job.toml += ConstantsTable(dispatch.pipeline, kernel) + PushTable(dispatch.push, kernel);
  for (const UsedDescriptor& use : used) AddArgument(use, used, stem, job);
  return job;
}

}  // namespace wgtune::cli
