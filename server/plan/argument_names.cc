#include "server/plan/argument_names.h"

#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "kernel/launch/nearest_name.h"
#include "kernel/launch/resource_names.h"
#include "kernel/status/errors.h"

namespace wgtune::plan {
namespace {

// The arguments of an OpenCL kernel that are not resources of their own.
std::vector<std::pair<std::string, Target>> PlainArguments(const v1::Kernel& kernel) {
  std::vector<std::pair<std::string, Target>> arguments;
  for (int i = 0; i < kernel.resources_size(); ++i) {
    if (!kernel.resources(i).holds_arguments()) continue;
    for (const v1::Field& field : kernel.resources(i).block().fields()) {
      arguments.push_back({field.name(), {Target::Kind::kBlockScalar, i}});
    }
  }
  for (const v1::Field& field : kernel.push()) {
    if (kernel.opencl()) arguments.push_back({field.name(), {Target::Kind::kPushScalar}});
  }
  for (int i = 0; i < kernel.constants_size(); ++i) {
    if (kernel.constants(i).local_element_bytes() == 0) continue;
    arguments.push_back({kernel.constants(i).name(), {Target::Kind::kLocal, i}});
  }
  std::erase_if(arguments, [](const auto& argument) { return argument.first.empty(); });
  return arguments;
}

}  // namespace

absl::StatusOr<Target> FindArgument(const v1::Kernel& kernel, const std::string& key) {
  const auto plain = PlainArguments(kernel);
  std::vector<int> found = ResourcesNamed(kernel, key);
  // A pointer among the push constants has the name of its buffer.
  if (found.empty() || kernel.resources(found[0]).holds_arguments()) {
    for (const auto& [name, target] : plain) {
      if (name == key) return target;
    }
  }
  std::optional<uint32_t> element;
  const size_t bracket = key.rfind('[');
  if (uint32_t index = 0;
      found.empty() && bracket != std::string::npos && key.ends_with(']') &&
      absl::SimpleAtoi(key.substr(bracket + 1, key.size() - bracket - 2), &index)) {
    found = ResourcesNamed(kernel, key.substr(0, bracket));
    element = index;
  }
  if (found.size() == 1) return Target{Target::Kind::kResource, found[0], element};

  std::vector<std::string> known;
  known.reserve(kernel.resources_size() + plain.size());
  for (const int index : found) known.push_back(KeyOf(kernel, index));
  if (!found.empty()) {
    return BadInput("several bindings are called `{}`; use one of `{}`", key,
                    fmt::join(known, "`, `"));
  }
  for (int i = 0; i < kernel.resources_size(); ++i) {
    if (!kernel.resources(i).holds_arguments()) known.push_back(KeyOf(kernel, i));
  }
  for (const auto& [name, target] : plain) known.push_back(name);
  const std::string nearest = NearestName(key, known);
  return BadInput("the kernel has no argument `{}`{}; {}", key,
                  nearest.empty() ? "" : fmt::format(" (did you mean `{}`?)", nearest),
                  NameHint("", known));
}

std::string Describe(const v1::Kernel& kernel, int resource) {
  const std::string number = NumberOf(kernel, resource), key = KeyOf(kernel, resource);
  const bool addressed = kernel.resources(resource).kind() == v1::Resource::ADDRESSED_BUFFER;
  return fmt::format("{} {}{}", addressed ? "the buffer at" : "binding", number,
                     key == number ? "" : fmt::format(" `{}`", key));
}

}  // namespace wgtune::plan
