#pragma once

#include <string>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune {

// The GLSL declaration that makes a hard-coded size tunable, such as
// "layout(local_size_x_id = 1) in;". It names the axes that the kernel's own size spans, and ids
// that none of its constants has: a shared id would tie that constant to the size.
std::string TunableSizeDeclaration(const v1::Kernel& kernel);

}  // namespace wgtune
