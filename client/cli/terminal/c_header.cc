#include "client/cli/terminal/c_header.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <cstring>

#include "client/cli/terminal/words.h"

namespace wgtune::cli {
namespace {

constexpr char kHeaderTypes[] =
    R"(/* Workgroup sizes, written by `wgtune export --format c`. Do not edit.
 *
 * Pick the pin for your kernel, problem and device. For each of its regions, build a pipeline with
 * the region's constants, push its patches over your own push constants, and dispatch its groups.
 * Always take constants and groups together: with another divisor, output stays unwritten. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct wgtune_pinned_constant {
  uint32_t id;
  uint32_t size; /* of the value, which is the low bytes of `bits` */
  uint64_t bits;
} wgtune_pinned_constant;

typedef struct wgtune_pinned_patch {
  uint32_t offset;
  uint32_t size;
  const char *bytes;
} wgtune_pinned_patch;

typedef struct wgtune_pinned_region {
  uint32_t local[3];
  uint32_t groups[3]; /* the arguments of vkCmdDispatch */
  uint32_t constant_count;
  const wgtune_pinned_constant *constants;
  uint32_t patch_count;
  const wgtune_pinned_patch *patches;
} wgtune_pinned_region;

typedef struct wgtune_pinned {
  const char *name;
  const char *module_sha256; /* of your module */
  const char *entry;
  const char *sizes;  /* such as "m=8 n=4096" */
  uint32_t global[3]; /* zeros if the kernel decides its own group counts */
  uint32_t offset[3]; /* OpenCL's global work offset */
  uint32_t vendor_id, device_id, driver_version;
  uint32_t subgroup; /* the required subgroup size, or 0 for none */
  int robustness, full_subgroups, protected_access;
  /* Unless this is NULL, your module hard-codes its size: build from this one instead. */
  const uint32_t *rewritten_module;
  size_t rewritten_module_bytes;
  uint32_t region_count;
  const wgtune_pinned_region *regions;
} wgtune_pinned;
)";

// Octal escapes end after three digits, so no following character can join one.
std::string CString(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool plain = absl::ascii_isprint(c) && c != '"' && c != '\\' && c != '?';
    literal += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return literal + "\"";
}

std::string CTriple(const google::protobuf::RepeatedField<uint32_t>& numbers) {
  return numbers.empty() ? "{0, 0, 0}" : "{" + absl::StrJoin(numbers, "u, ") + "u}";
}

// Defines an array in `header`, and returns its length and address: C has no empty arrays.
std::string DefineArray(const std::string& type, const std::string& name,
                        const std::vector<std::string>& elements, std::string& header) {
  if (elements.empty()) return "0, NULL";
  header += fmt::format("static const {} {}[] = {{\n  {},\n}};\n", type, name,
                        absl::StrJoin(elements, ",\n  "));
  return fmt::format("{}, {}", elements.size(), name);
}

std::string DefineRegion(const v1::Region& region, const std::string& name, std::string& header) {
  std::vector<std::string> constants;
  for (const v1::ConstantValue& constant : region.constants()) {
    constants.push_back(
        fmt::format("{{{}, {}, {}u}}", constant.id(), constant.size(), constant.bits()));
  }
  std::vector<std::string> patches;
  for (const v1::Patch& patch : region.push()) {
    patches.push_back(
        fmt::format("{{{}, {}, {}}}", patch.offset(), patch.data().size(), CString(patch.data())));
  }
  const std::string constant_array =
      DefineArray("wgtune_pinned_constant", name + "_constants", constants, header);
  return fmt::format("{{{}, {}, {}, {}}}", CTriple(region.local()), CTriple(region.groups()),
                     constant_array,
                     DefineArray("wgtune_pinned_patch", name + "_patches", patches, header));
}

std::string ModuleName(const std::string& sha256) {
  return "wgtune_pinned_module_" + sha256.substr(0, 16);
}

void DefineModule(const std::string& sha256, const std::string& module, std::string& header) {
  constexpr size_t kLineBytes = 8 * sizeof(uint32_t);
  std::vector<std::string> lines;
  for (size_t at = 0; at < module.size(); at += kLineBytes) {
    std::vector<uint32_t> words(std::min(kLineBytes, module.size() - at) / sizeof(uint32_t));
    std::memcpy(words.data(), module.data() + at, words.size() * sizeof(uint32_t));
    lines.push_back(fmt::format("{:#010x}", fmt::join(words, ", ")));
  }
  header += "\n";
  DefineArray("uint32_t", ModuleName(sha256), lines, header);
}

std::string DefinePin(const v1::Pin& pin, std::string& header) {
  const std::string name = fmt::format("wgtune_pinned_{}", pin.id());
  header += fmt::format("\n/* Pin {}{} */\n", pin.id(),
                        IsRewritten(pin) ? ": needs its rewritten_module, not yours." : ".");
  std::vector<std::string> regions;
  for (const v1::Region& region : pin.launch().regions()) {
    regions.push_back(DefineRegion(region, fmt::format("{}_{}", name, regions.size()), header));
  }
  const v1::Problem& problem = pin.problem();
  const v1::Options& options = problem.options();
  return fmt::format(
      "{{{},\n   {},\n   {}, {}, {}, {},\n   {:#x}, {:#x}, {:#x}, {}, {:d}, {:d}, {:d},\n   {},\n  "
      " {}}}",
      CString(pin.name()), CString(problem.module_sha256()), CString(problem.entry()),
      CString(SizesText(problem.sizes())), CTriple(problem.global()), CTriple(problem.offset()),
      pin.device().vendor_id(), pin.device().device_id(), pin.device().driver_version(),
      pin.launch().subgroup(), options.robustness(), options.full_subgroups(),
      options.protected_access(),
      IsRewritten(pin) ? fmt::format("{0}, sizeof {0}", ModuleName(pin.launch().module_sha256()))
                       : "NULL, 0",
      DefineArray("wgtune_pinned_region", name + "_regions", regions, header));
}

}  // namespace

bool IsRewritten(const v1::Pin& pin) {
  return pin.launch().module_sha256() != pin.problem().module_sha256();
}

std::string CHeader(const std::vector<v1::Pin>& pins,
                    const std::map<std::string, std::string>& modules) {
  std::string header = kHeaderTypes;
  for (const auto& [sha256, module] : modules) DefineModule(sha256, module, header);
  std::vector<std::string> entries;
  entries.reserve(pins.size());
  for (const v1::Pin& pin : pins) entries.push_back(DefinePin(pin, header));
  header += fmt::format("\n#define WGTUNE_PIN_COUNT {}\n", pins.size());
  DefineArray("wgtune_pinned", "wgtune_pins", entries, header);
  return header;
}

}  // namespace wgtune::cli
