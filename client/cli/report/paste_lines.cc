#include "client/cli/report/paste_lines.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"

namespace wgtune::cli {
namespace {

bool IsIdentifier(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

uint64_t PinnedBits(const v1::Pin& pin, const v1::Constant& constant) {
  const auto& values = pin.launch().regions(0).constants();
  const auto found = std::ranges::find(values, constant.id(), &v1::ConstantValue::id);
  return found == values.end() ? constant.default_bits() : found->bits();
}

std::string Declaration(const v1::Constant& constant, uint64_t bits) {
  static const std::map<v1::Scalar, std::string> kTypes = {
      {v1::BOOL, "bool"},    {v1::I8, "int8_t"}, {v1::U8, "uint8_t"}, {v1::I16, "int16_t"},
      {v1::U16, "uint16_t"}, {v1::I32, "int"},   {v1::U32, "uint"},   {v1::I64, "int64_t"},
      {v1::U64, "uint64_t"}, {v1::F32, "float"}, {v1::F64, "double"}};
  const v1::Scalar type = constant.type();
  const int unused = 64 - 8 * SizeOf(type);
  std::string value = fmt::to_string(bits);
  if (IsSigned(type)) value = fmt::to_string(static_cast<int64_t>(bits << unused) >> unused);
  if (type == v1::BOOL) value = bits != 0 ? "true" : "false";
  if (type == v1::F32) value = fmt::to_string(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (type == v1::F64) value = fmt::to_string(std::bit_cast<double>(bits));
  if (!kTypes.contains(type) || !IsIdentifier(constant.name())) {
    return fmt::format("// Set the constant with constant_id = {} to {}{}.\n", constant.id(),
                       kTypes.contains(type) ? "" : "the bits ", value);
  }
  return fmt::format("const {} {} = {};\n", kTypes.at(type), constant.name(), value);
}

std::string ShaderLines(const v1::Pin& pin, const v1::Kernel& kernel) {
  const Dims local = ToDims(pin.local());
  std::string lines =
      fmt::format("layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;\n", local[0],
                  local[1], local[2]);
  for (const v1::Constant& constant : kernel.constants()) {
    const bool only_a_size =
        constant.name().empty() &&
        std::ranges::count(kernel.geometry().size_ids(), static_cast<int32_t>(constant.id())) != 0;
    if (only_a_size || std::ranges::count(pin.tuned_ids(), constant.id()) == 0) continue;
    lines += Declaration(constant, PinnedBits(pin, constant));
  }
  return lines;
}

std::string VulkanLines(const v1::Pin& pin) {
  std::string lines;
  if (pin.subgroup() != 0) {
    lines +=
        fmt::format("/* Build the pipeline with requiredSubgroupSize = {}. */\n", pin.subgroup());
  }
  const v1::Region& region = pin.launch().regions(0);
  for (const v1::Patch& patch : region.push()) {
    const std::vector<uint8_t> bytes(patch.data().begin(), patch.data().end());
    lines += fmt::format(
        "vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, {}, {}, "
        "\"\\x{:02x}\");\n",
        patch.offset(), bytes.size(), fmt::join(bytes, "\\x"));
  }
  return lines + fmt::format("vkCmdDispatch(commands, {});\n", fmt::join(region.groups(), ", "));
}

std::string OpenClLines(const v1::Pin& pin, const v1::Kernel& kernel) {
  // With a guarded kernel or the job's own group counts, this is not the job's range.
  Dims global = ToDims(pin.problem().global());
  if (const auto& regions = pin.launch().regions(); regions.size() == 1) {
    const Dims local = ToDims(regions[0].local());
    const Dims groups = ToDims(regions[0].groups());
    for (size_t axis = 0; axis < global.size(); ++axis) global[axis] = local[axis] * groups[axis];
  }
  std::string lines =
      fmt::format("const size_t global[3] = {{{}}};\nconst size_t local[3] = {{{}}};\n",
                  fmt::join(global, ", "), fmt::join(ToDims(pin.local()), ", "));
  for (const v1::Constant& constant : kernel.constants()) {
    if (constant.local_element_bytes() == 0) continue;
    lines += fmt::format("/* Give the __local argument {} {} bytes. */\n",
                         IsIdentifier(constant.name()) ? constant.name() : "with no name",
                         PinnedBits(pin, constant) * constant.local_element_bytes());
  }
  const auto& offset = pin.problem().offset();
  if (!offset.empty()) {
    lines += fmt::format("const size_t offset[3] = {{{}}};\n", fmt::join(offset, ", "));
  }
  return lines +
         fmt::format(
             "clEnqueueNDRangeKernel(queue, kernel, 3, {}, global, local, 0, NULL, NULL);\n",
             offset.empty() ? "NULL" : "offset");
}

}  // namespace

PasteLines PasteLinesOf(const v1::Pin& pin, const v1::Kernel& kernel) {
  if (pin.launch().regions().empty()) return {};
  if (kernel.opencl()) return {.host = OpenClLines(pin, kernel)};
  return {ShaderLines(pin, kernel), VulkanLines(pin)};
}

}  // namespace wgtune::cli
