#include "client/cli/terminal/job_template.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/kernel_report.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/resource_names.h"
#include "kernel/launch/scalar.h"

namespace wgtune::cli {
namespace {

using Fields = google::protobuf::RepeatedPtrField<v1::Field>;

std::string TomlString(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += absl::ascii_iscntrl(c) ? fmt::format("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return quoted + "\"";
}

std::string TomlKey(const std::string& name) {
  const bool bare =
      std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return bare && !name.empty() ? name : TomlString(name);
}

std::string TomlStrings(const std::vector<std::string>& texts) {
  const auto quote = [](std::string* out, const std::string& text) { *out += TomlString(text); };
  return "[" + absl::StrJoin(texts, ", ", quote) + "]";
}

// The axes that the workgroup size or an image suggests. clspv gives every kernel three size ids.
std::vector<std::string> GuessAxes(const v1::Kernel& kernel) {
  const v1::Geometry& geometry = kernel.geometry();
  uint32_t axes = 1;
  const bool all_free = std::ranges::count(geometry.size_ids(), -1) == 0;
  for (int axis = 1; axis < geometry.size_ids_size(); ++axis) {
    if (geometry.declared(axis) > 1 || (geometry.size_ids(axis) >= 0 && !all_free)) axes = axis + 1;
  }
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.kind() == v1::Resource::STORAGE_IMAGE) {
      axes = std::max(axes, resource.image().dimensions());
    }
  }
  if (axes == 1) return {"n"};
  if (axes == 2) return {"width", "height"};
  return {"width", "height", "depth"};
}

class TemplateWriter {
 public:
  TemplateWriter(const JobFile& job, const v1::Kernel& kernel)
      : job_(job), kernel_(kernel), axes_(GuessAxes(kernel)), total_(absl::StrJoin(axes_, " * ")) {}

  std::string Write() {
    WriteSource();
    WriteRange();
    for (int i = 0; i < kernel_.resources_size(); ++i) {
      WriteResource(kernel_.resources(i), TomlKey(wgtune::KeyOf(kernel_, i)));
    }
    if (kernel_.opencl()) {
      WriteArguments(kernel_.push());
    } else {
      WriteFields("[push]", kernel_.push());
    }
    WriteConstants();
    return text_;
  }

 private:
  void Line(const std::string& code, const std::string& comment = "") {
    text_ += comment.empty() ? code : fmt::format("{:<34} # {}", code, Printable(comment));
    text_ += "\n";
  }

  void WriteSource() {
    Line("# A wgtune job. Sizes, counts and values are guesses: make them what the kernel");
    Line("# gets in your program. Paths are relative to this file.");
    Line("kernel = " + TomlString(job_.source.path));
    if (kernel_.entry() != "main" || kernel_.entries_size() > 1) {
      Line("entry = " + TomlString(kernel_.entry()));
    }
    std::vector<std::string> defines;
    defines.reserve(job_.source.defines.size());
    for (const auto& [name, value] : job_.source.defines) {
      defines.push_back(TomlKey(name) + " = " + TomlString(value));
    }
    if (!defines.empty()) Line("defines = { " + absl::StrJoin(defines, ", ") + " }");
    const auto& include = job_.source.include;
    if (!include.empty()) Line("include = " + TomlStrings({include.begin(), include.end()}));
  }

  void WriteRange() {
    // Small enough for a one-dimensional range of 64 a group, or an image, on any device.
    constexpr const char* kLengths[] = {"1048576", "1024", "128"};
    auto sizes = job_.sizes;
    for (const std::string& axis : axes_) sizes.insert({axis, {kLengths[axes_.size() - 1]}});
    std::vector<std::string> entries;
    entries.reserve(sizes.size());
    for (const auto& [name, values] : sizes) {
      const bool number = values[0].find_first_not_of("0123456789") == std::string::npos;
      entries.push_back(TomlKey(name) + " = " + (number ? values[0] : TomlString(values[0])));
    }
    Line("sizes = { " + absl::StrJoin(entries, ", ") + " }", "the problem size");
    Line("global = " + TomlStrings(axes_), "invocations, on one to three axes");
    if (!kernel_.size_dependence().empty()) {
      Line("# groups = " + TomlStrings({axes_[0]}), "instead, if the group count is what is fixed");
    }
    if (!kernel_.geometry().splittable()) {
      Line("# guarded = true", "if the kernel checks its bounds: more sizes are legal");
    }
    const char* shape = axes_.size() == 1 ? "[64]" : "[8, 8]";
    Line(fmt::format("# baseline = {{ local = {} }}", shape),
         "the workgroup size that you run today");
    Line("# tolerance = { rel = 1e-4, abs = 1e-6 }");
  }

  // An integer whose name suggests a length, or that stands alone without one, gets that length.
  std::string GuessValue(const v1::Field& field, bool only_integer) const {
    static const std::array<std::set<std::string>, 3> axis_names = {
        {{"w", "width", "cols", "nx"}, {"h", "height", "rows", "ny"}, {"d", "depth", "nz"}}};
    static const std::set<std::string> total_names = {"n",   "count",  "size",
                                                      "len", "length", "total"};
    const std::string name = absl::AsciiStrToLower(field.name());
    const uint64_t scalars = uint64_t{field.components()} * field.count();
    if (IsFloat(field.type())) {
      return scalars == 1
                 ? "1.0"
                 : fmt::format("[{}]", fmt::join(std::vector<std::string>(scalars, "1.0"), ", "));
    }
    const bool whole = total_names.contains(name) || name.starts_with("num") ||
                       name.ends_with("count") || (name.empty() && only_integer);
    if (scalars > 1) {
      if (whole && scalars == axes_.size()) return TomlStrings(axes_);
      return fmt::format("[{}]", fmt::join(std::vector(scalars, 0), ", "));
    }
    for (size_t axis = 0; axis < axis_names.size(); ++axis) {
      if (axis_names[axis].contains(name))
        return axis < axes_.size() ? TomlString(axes_[axis]) : "1";
    }
    // `n` may be a side of a matrix, and a guess that is too large would read out of bounds.
    if (whole) return TomlString(name == "total" || name.ends_with("count") ? total_ : axes_[0]);
    return "0";
  }

  // The fields that a job sets, each with its guess. Long arrays are left at zero.
  std::vector<std::pair<const v1::Field*, std::string>> Guesses(const Fields& fields) const {
    constexpr uint64_t kMaxScalars = 256;
    const auto integers = std::ranges::count_if(fields, [](const v1::Field& field) {
      return !IsFloat(field.type()) && field.type() != v1::ADDRESS;
    });
    std::vector<std::pair<const v1::Field*, std::string>> guesses;
    for (const v1::Field& field : fields) {
      if (field.type() != v1::ADDRESS &&
          uint64_t{field.components()} * field.count() <= kMaxScalars) {
        guesses.emplace_back(&field, GuessValue(field, integers == 1));
      }
    }
    return guesses;
  }

  void WriteFields(const std::string& heading, const Fields& fields) {
    const auto guesses = Guesses(fields);
    if (!guesses.empty()) Line("\n" + heading);
    for (const auto& [field, value] : guesses) {
      Line(TomlKey(KeyOf(*field)) + " = " + value, TypeText(*field));
    }
  }

  void WriteArguments(const Fields& fields) {
    for (const auto& [field, value] : Guesses(fields)) {
      Line("\n[args." + TomlKey(KeyOf(*field)) + "]");
      Line("value = " + value, TypeText(*field));
    }
  }

  void WriteImage(const v1::Resource& resource) {
    const v1::ImageType& image = resource.image();
    if (resource.kind() == v1::Resource::STORAGE_TEXEL_BUFFER ||
        resource.kind() == v1::Resource::UNIFORM_TEXEL_BUFFER) {
      Line("count = " + TomlString(total_), "texels");
    } else {
      std::vector<std::string> extent = axes_.size() == 1 ? std::vector<std::string>{} : axes_;
      extent.resize(image.dimensions(), "256");
      if (image.arrayed() || image.cube()) extent.emplace_back(image.cube() ? "6" : "1");
      Line("extent = " + TomlStrings(extent), image.arrayed() ? "the last is the layers" : "");
    }
    if (image.format().empty()) {
      const v1::Scalar type = image.sampled_type();
      Line(fmt::format("format = \"rgba32{}\"", IsFloat(type) ? "f" : IsSigned(type) ? "i" : "ui"));
    }
  }

  void WriteResource(const v1::Resource& resource, const std::string& key) {
    if (!resource.constant_data().empty() || resource.has_literal_sampler()) return;
    const v1::BlockLayout& block = resource.block();
    if (resource.holds_arguments()) return WriteArguments(block.fields());
    Line("");
    Line("[args." + key + "]", ResourceText(resource));
    const v1::Resource::Kind kind = resource.kind();
    if (resource.descriptors() == 0 && kind != v1::Resource::ADDRESSED_BUFFER) {
      Line("descriptors = 1", "the length of the descriptor array");
    }
    if (resource.has_image()) WriteImage(resource);
    if (block.array_stride() != 0 && block.array_length() == 0) {
      Line("count = " + TomlString(total_), "elements");
    }
    if (kind == v1::Resource::SAMPLER || kind == v1::Resource::COMBINED_IMAGE_SAMPLER) {
      Line("# sampler = { linear = true, addressing = \"repeat\" }");
    }
    if (resource.access() == v1::OUT) {
      Line("# expect = \"out.npy\"", "by default, the baseline's output");
    } else if (resource.access() != v1::UNUSED &&
               (resource.has_image() || block.array_stride() != 0)) {
      Line("# fill = \"random\"", "or a number, \"iota\", { min, max }, { file = \"in.npy\" }");
    }
    if (resource.access() != v1::OUT) WriteFields("[args." + key + ".values]", block.fields());
  }

  void WriteConstants() {
    std::vector<const v1::Constant*> free;
    for (const v1::Constant& constant : kernel_.constants()) {
      if (constant.local_element_bytes() != 0) {
        Line("\n[args." + TomlKey(KeyOf(constant)) + "]");
        Line("count = \"local_x * local_y * local_z\"", "elements of __local memory");
      } else if (!IsSetByLaunch(constant, kernel_.geometry())) {
        free.push_back(&constant);
      }
    }
    if (!free.empty()) Line("\n[constants]");
    for (const v1::Constant* constant : free) {
      Line("# " + TomlKey(KeyOf(*constant)) + " = " + DefaultOf(*constant),
           EnumText(constant->type()));
    }
    Line("\n# The workgroup size " + TunabilityText(kernel_) + ".");
    Line("[space]", "by default, every legal size worth trying");
    Line(axes_.size() == 1 ? "# local = [64, 128, 256]" : "# local = [[8, 8], [32, 4]]",
         "or local_x, local_y, local_z");
    if (!free.empty()) {
      Line("# " + TomlKey(KeyOf(*free[0])) + " = [1, 2, 4]", "a constant to tune");
    }
  }

  const JobFile& job_;
  const v1::Kernel& kernel_;
  const std::vector<std::string> axes_;
  const std::string total_;
  std::string text_;
};

}  // namespace

std::string JobTemplate(const JobFile& job, const v1::Kernel& kernel) {
  return TemplateWriter(job, kernel).Write();
}

}  // namespace wgtune::cli
