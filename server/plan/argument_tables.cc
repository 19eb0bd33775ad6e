#include "server/plan/argument_tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "kernel/launch/job_limits.h"
#include "kernel/launch/resource_names.h"
#include "kernel/status/errors.h"
#include "server/plan/job_keys.h"
#include "server/plan/memory.h"

namespace wgtune::plan {
namespace {

constexpr int64_t kMostDescriptors = 4096;
constexpr uint64_t kMostJobDescriptors = 16'384;
constexpr uint64_t kMostJobMembers = 1 << 20;
constexpr uint64_t kMostTableBytes = 4 << 20;

// What an argument is, and the keys that it takes.
struct Usage {
  std::string_view noun;
  std::vector<std::string_view> keys;
};

Usage UsageOf(const v1::Kernel& kernel, const Target& target, const v1::Arg& arg) {
  if (target.kind == Target::Kind::kLocal) return {"a `__local` argument", {"count", "bytes"}};
  if (target.kind != Target::Kind::kResource) return {"a scalar argument", {"value"}};
  const v1::Resource& resource = kernel.resources(target.index);
  if (!resource.constant_data().empty() || resource.has_literal_sampler()) {
    return {"what the module itself defines", {}};
  }
  Usage usage;
  if (resource.kind() == v1::Resource::SAMPLER) {
    usage = {"a sampler", {"sampler"}};
  } else if (!arg.same_as().empty()) {
    usage = {"an argument that shares another's memory", {"same_as", "access"}};
  } else if (IsImage(resource.kind())) {
    usage = {"an image", {"extent", "format", "fill", "expect", "access"}};
  } else if (IsTexelBuffer(resource.kind())) {
    usage = {"a texel buffer", {"count", "bytes", "format", "fill", "expect", "access"}};
  } else {
    usage = {"a buffer", {"count", "bytes", "type", "fill", "values", "expect", "access"}};
  }
  if (resource.kind() == v1::Resource::COMBINED_IMAGE_SAMPLER) usage.keys.emplace_back("sampler");
  if (resource.descriptors() == 0 && !target.element) usage.keys.emplace_back("descriptors");
  return usage;
}

absl::Status CheckKeys(const Argument& argument, const Usage& usage) {
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::Arg::GetReflection()->ListFields(argument.arg, &given);
  for (const google::protobuf::FieldDescriptor* field : given) {
    if (std::find(usage.keys.begin(), usage.keys.end(), field->name()) != usage.keys.end())
      continue;
    return BadInput(
        "{}.{}: this key does not apply to {}; {}", argument.path, field->name(), usage.noun,
        usage.keys.empty() ? "remove it"
                           : fmt::format("it takes `{}`", fmt::join(usage.keys, "`, `")));
  }
  return absl::OkStatus();
}

// One descriptor's table on top of its array's.
v1::Arg Overlay(v1::Arg array, const v1::Arg& element) {
  if (!element.same_as().empty() || !array.same_as().empty()) return element;
  if (!element.count().empty() || !element.bytes().empty()) {
    array.clear_count();
    array.clear_bytes();
  }
  if (!element.extent().empty()) array.clear_extent();
  if (element.has_fill()) array.clear_fill();
  if (element.has_expect()) array.clear_expect();
  array.MergeFrom(element);
  return array;
}

// `given` is keyed by the descriptor that a table is for; nullopt is the whole resource.
absl::StatusOr<std::vector<Argument>> DescriptorsOf(
    int index, const std::map<std::optional<uint32_t>, Argument>& given,
    const ArgumentContext& context) {
  const v1::Resource& resource = context.kernel.resources(index);
  Argument whole;
  if (const auto found = given.find(std::nullopt); found != given.end()) {
    whole = found->second;
  } else {
    const std::string key = KeyOf(context.kernel, index);
    whole = {index, key, PathOf("args", key)};
  }
  const std::optional<uint32_t> last = given.empty() ? std::nullopt : given.rbegin()->first;
  int64_t count = resource.kind() == v1::Resource::ADDRESSED_BUFFER ? 1 : resource.descriptors();
  const bool is_array = count != 1;
  if (count == 0 && !whole.arg.descriptors().empty()) {
    ASSIGN_OR_RETURN(count, FixedCount(whole.path + ".descriptors", whole.arg.descriptors(),
                                       context.parameters.fixed_names(), 1, kMostDescriptors));
  } else if (count == 0) {
    if (resource.access() != v1::UNUSED) {
      return BadInput(
          "{}.descriptors: missing; {} is an array of descriptors whose length the "
          "module leaves open",
          whole.path, Describe(context.kernel, index));
    }
    count = 1;
  }
  if (count > kMostDescriptors) {
    return BadInput("{}: an array of {} descriptors is over the limit of {}", whole.path, count,
                    kMostDescriptors);
  }
  if (last && *last >= count) {
    return BadInput("{}: {} ends at [{}]", given.rbegin()->second.path,
                    Describe(context.kernel, index), count - 1);
  }
  // Each descriptor gets a copy of the table.
  RETURN_IF_ERROR(CheckCount(whole.path, count * whole.arg.ByteSizeLong(),
                             "bytes of settings for its descriptors", kMostTableBytes));
  std::vector<Argument> descriptors(count, whole);
  for (uint32_t i = 0; i < count; ++i) {
    if (is_array) descriptors[i].key = fmt::format("{}[{}]", whole.key, i);
    if (const auto own = given.find(i); own != given.end()) {
      descriptors[i].path = own->second.path;
      descriptors[i].arg = Overlay(whole.arg, own->second.arg);
    }
  }
  return descriptors;
}

}  // namespace

absl::StatusOr<ArgumentTables> MatchArguments(const v1::JobSpec& spec,
                                              const ArgumentContext& context) {
  const v1::Kernel& kernel = context.kernel;
  ArgumentTables tables;
  std::vector<std::map<std::optional<uint32_t>, Argument>> given(kernel.resources_size());
  for (const auto& [key, arg] : InKeyOrder(spec.args())) {
    const std::string path = PathOf("args", key);
    ASSIGN_OR_RETURN(const Target target, Within(path, FindArgument(kernel, key)));
    const Argument argument = {target.index, key, path, arg};
    RETURN_IF_ERROR(CheckKeys(argument, UsageOf(kernel, target, arg)));
    if (target.kind != Target::Kind::kResource) {
      tables.others.emplace_back(target, argument);
    } else if (const auto [other, fresh] = given[target.index].emplace(target.element, argument);
               !fresh) {
      return BadInput("{}: {} describes the same binding; keep one", path, other->second.path);
    }
  }
  uint64_t descriptors = 0;
  uint64_t members = 0;
  for (int i = 0; i < kernel.resources_size(); ++i) {
    ASSIGN_OR_RETURN(tables.resources.emplace_back(), DescriptorsOf(i, given[i], context));
    const uint64_t count = tables.resources.back().size();
    const v1::BlockLayout& block = kernel.resources(i).block();
    descriptors += count;
    members += count * (block.fields_size() + block.element_size());
    RETURN_IF_ERROR(CheckCount("args", descriptors, "descriptors", kMostJobDescriptors));
    RETURN_IF_ERROR(CheckCount("args", members, "members of blocks", kMostJobMembers));
  }
  return tables;
}

}  // namespace wgtune::plan
