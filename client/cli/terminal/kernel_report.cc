#include "client/cli/terminal/kernel_report.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/dims.h"
#include "kernel/launch/resource_names.h"
#include "kernel/launch/scalar.h"
#include "kernel/launch/size_advice.h"

namespace wgtune::cli {
namespace {

std::string ContentsText(const v1::Resource& resource) {
  if (resource.has_image()) {
    const v1::ImageType& image = resource.image();
    return fmt::format(
        "{}D{}{} {}", image.dimensions(), image.cube() ? " cube" : "",
        image.arrayed() ? " array" : "",
        image.format().empty() ? EnumText(image.sampled_type()) + ", any format" : image.format());
  }
  const v1::BlockLayout& block = resource.block();
  std::vector<std::string> parts;
  if (!block.fields().empty()) parts.push_back(fmt::format("{} bytes", block.array_offset()));
  if (block.array_stride() != 0) {
    parts.push_back(
        fmt::format("{}[{}]",
                    block.element_size() == 1 ? TypeText(block.element(0))
                                              : fmt::format("{}-byte struct", block.array_stride()),
                    block.array_length() == 0 ? "" : fmt::to_string(block.array_length())));
  }
  return absl::StrJoin(parts, ", then ");
}

std::string KindText(const v1::Resource& resource) {
  if (resource.descriptors() == 1 || resource.kind() == v1::Resource::ADDRESSED_BUFFER) {
    return EnumText(resource.kind());
  }
  return fmt::format("{}[{}]", EnumText(resource.kind()),
                     resource.descriptors() == 0 ? "" : fmt::to_string(resource.descriptors()));
}

std::string AccessText(const v1::Resource& resource) {
  if (resource.access() == v1::IN_OUT) return "in-out";
  return resource.access() == v1::ACCESS_UNSPECIFIED ? "" : EnumText(resource.access());
}

std::string ResourceTable(const v1::Kernel& kernel) {
  Table table({"BINDING", "NAME", "KIND", "ACCESS", "HOLDS"});
  for (int i = 0; i < kernel.resources_size(); ++i) {
    const v1::Resource& resource = kernel.resources(i);
    const bool given = !resource.constant_data().empty() || resource.has_literal_sampler();
    table.Add({NumberOf(kernel, i), absl::StrJoin(resource.names(), ", "), KindText(resource),
               AccessText(resource), given ? "what the module gives" : ContentsText(resource)});
    for (const v1::Field& field : resource.block().fields()) {
      if (!given) table.Add({"", "  ." + KeyOf(field), "", "", TypeText(field)});
    }
  }
  return table.Render("  ");
}

std::string PushTable(const v1::Kernel& kernel) {
  Table table({">OFFSET", "PUSH CONSTANT", "TYPE"});
  for (const v1::Field& field : kernel.push()) {
    table.Add({fmt::to_string(field.offset()), KeyOf(field), TypeText(field)});
  }
  return table.Render("  ");
}

std::string ConstantTable(const v1::Kernel& kernel) {
  Table table({">ID", "CONSTANT", "TYPE", "DEFAULT", ""});
  for (const v1::Constant& constant : kernel.constants()) {
    std::string role = IsFloat(constant.type()) ? "" : "can be tuned";
    if (IsSetByLaunch(constant, kernel.geometry())) role = "set for each launch";
    if (constant.local_element_bytes() != 0) role = "the length of a __local argument";
    const auto& ids = kernel.geometry().size_ids();
    if (const auto id = std::ranges::find(ids, static_cast<int32_t>(constant.id()));
        id != ids.end()) {
      role = fmt::format("the workgroup size in {}", "xyz"[id - ids.begin()]);
    }
    table.Add({fmt::to_string(constant.id()), KeyOf(constant), EnumText(constant.type()),
               DefaultOf(constant), role});
  }
  return table.Render("  ");
}

double HalfToDouble(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double fraction = bits & 1023;
  const double magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                           : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                           : fraction == 0 ? INFINITY
                                           : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace

std::string ResourceText(const v1::Resource& resource) {
  std::vector<std::string> parts = {KindText(resource), AccessText(resource),
                                    ContentsText(resource)};
  std::erase(parts, "");
  return absl::StrJoin(parts, ", ");
}

std::string KeyOf(const v1::Field& field) {
  return field.name().empty() ? fmt::format("@{}", field.offset()) : field.name();
}

std::string TypeText(const v1::Field& field) {
  std::string text = EnumText(field.type());
  if (field.components() > 1) text += fmt::format("x{}", field.components());
  if (field.count() > 1) text += fmt::format("[{}]", field.count());
  return text;
}

std::string KeyOf(const v1::Constant& constant) {
  return constant.name().empty() ? fmt::format("id:{}", constant.id()) : constant.name();
}

std::string DefaultOf(const v1::Constant& constant) {
  const uint64_t bits = constant.default_bits();
  const int unused = 64 - 8 * static_cast<int>(SizeOf(constant.type()));
  switch (constant.type()) {
    case v1::BOOL:
      return fmt::to_string(bits != 0);
    case v1::F16:
      return fmt::to_string(HalfToDouble(bits));
    case v1::F32:
      return fmt::to_string(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case v1::F64:
      return fmt::to_string(std::bit_cast<double>(bits));
    default:
      return IsSigned(constant.type())
                 ? fmt::to_string(static_cast<int64_t>(bits << unused) >> unused)
                 : fmt::to_string(bits);
  }
}

bool IsSetByLaunch(const v1::Constant& constant, const v1::Geometry& geometry) {
  return std::ranges::count(geometry.size_ids(), static_cast<int32_t>(constant.id())) != 0 ||
         std::ranges::count(geometry.global_offset_ids(), constant.id()) != 0 ||
         (geometry.has_dimensions_id() && geometry.dimensions_id() == constant.id());
}

std::string TunabilityText(const v1::Kernel& kernel) {
  const v1::Geometry& geometry = kernel.geometry();
  if (geometry.required()) {
    return "cannot be tuned: the kernel has reqd_work_group_size; remove that if it works at any "
           "size";
  }
  std::vector<std::string> axes;
  for (int axis = 0; axis < geometry.size_ids_size(); ++axis) {
    if (geometry.size_ids(axis) >= 0) axes.emplace_back(1, "xyz"[axis]);
  }
  if (!axes.empty()) {
    return "can be tuned in " + absl::StrJoin(axes, ", ") +
           (kernel.has_resizable() ? ", and on the other axes by rewriting the module" : "");
  }
  if (kernel.has_resizable()) return "can be tuned: it is hard-coded, but safe to rewrite";
  if (!geometry.size_input_ids().empty()) {
    return "follows from other constants, which can be tuned: id:" +
           absl::StrJoin(geometry.size_input_ids(), ", id:");
  }
  return "cannot be tuned: it is hard-coded and the result may depend on it; declare " +
         TunableSizeDeclaration(kernel) + " and derive from gl_WorkGroupSize all that assumes it";
}

std::string KernelReport(const std::string& title, const v1::Kernel& kernel) {
  Table facts({"", ""});
  facts.Add({"module", kernel.module_sha256()});
  if (kernel.entries_size() > 1) facts.Add({"entry points", absl::StrJoin(kernel.entries(), ", ")});
  facts.Add({"workgroup size", ToText(ToDims(kernel.geometry().declared()))});
  facts.Add({"", TunabilityText(kernel)});
  if (!kernel.size_dependence().empty()) facts.Add({"depends on it", kernel.size_dependence()});
  if (kernel.geometry().splittable()) {
    facts.Add({"range", "any: what a size does not divide runs as tail regions"});
  }
  if (kernel.shared_bytes() != 0) facts.Add({"shared memory", BytesText(kernel.shared_bytes())});
  if (!kernel.extensions().empty()) {
    facts.Add({"extensions", absl::StrJoin(kernel.extensions(), ", ")});
  }
  std::string report = Printable(fmt::format("{}: {} `{}`, SPIR-V {}", title,
                                             kernel.opencl() ? "OpenCL kernel" : "entry point",
                                             kernel.entry(), kernel.spirv_version())) +
                       "\n" + facts.Render("  ");
  for (const std::string& table :
       {ResourceTable(kernel), PushTable(kernel), ConstantTable(kernel)}) {
    if (!table.empty()) report += "\n" + table;
  }
  return report;
}

}  // namespace wgtune::cli
