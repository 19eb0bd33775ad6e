#include "kernel/launch/size_advice.h"

#include <algorithm>
#include <vector>

#include "kernel/launch/dims.h"

namespace wgtune {

std::string TunableSizeDeclaration(const v1::Kernel& kernel) {
  const Dims declared = ToDims(kernel.geometry().declared());
  std::vector<std::string> qualifiers;
  uint32_t id = 0;
  for (size_t axis = 0; axis < declared.size(); ++axis) {
    if (axis != 0 && declared[axis] == 1) continue;
    while (std::ranges::count(kernel.constants(), id, &v1::Constant::id) != 0) ++id;
    qualifiers.push_back(fmt::format("local_size_{}_id = {}", "xyz"[axis], id++));
  }
  return fmt::format("layout({}) in;", fmt::join(qualifiers, ", "));
}

}  // namespace wgtune
