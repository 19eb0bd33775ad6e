#include "kernel/launch/resource_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace wgtune {

std::string NumberOf(const v1::Kernel& kernel, int index) {
  const v1::Resource& resource = kernel.resources(index);
  if (resource.kind() != v1::Resource::ADDRESSED_BUFFER) {
    return fmt::format("{}.{}", resource.set(), resource.binding());
  }
  const v1::Resource::Address& address = resource.address();
  const bool in_block = address.has_holder() && static_cast<int>(address.holder()) < index;
  return fmt::format("{}@{}", in_block ? NumberOf(kernel, address.holder()) : "", address.offset());
}

std::vector<int> ResourcesNamed(const v1::Kernel& kernel, const std::string& name) {
  std::vector<int> found;
  ptrdiff_t best_rank = PTRDIFF_MAX;
  for (int i = 0; i < kernel.resources_size(); ++i) {
    if (name == NumberOf(kernel, i)) return {i};
    const auto& names = kernel.resources(i).names();
    const ptrdiff_t rank = std::find(names.begin(), names.end(), name) - names.begin();
    if (rank == names.size() || rank > best_rank) continue;
    if (std::exchange(best_rank, rank) > rank) found.clear();
    found.push_back(i);
  }
  return found;
}

std::string KeyOf(const v1::Kernel& kernel, int resource) {
  for (const std::string& name : kernel.resources(resource).names()) {
    if (!name.empty() && ResourcesNamed(kernel, name) == std::vector{resource}) return name;
  }
  return NumberOf(kernel, resource);
}

}  // namespace wgtune
