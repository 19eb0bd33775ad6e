#pragma once

#include <string>

#include "wgtune/v1/kernel.pb.h"
#include "wgtune/v1/pin.pb.h"

namespace wgtune::cli {

// Source lines that hard-code a pin, for a program that does without wgtune.
struct PasteLines {
  // GLSL; empty for an OpenCL kernel, whose size is the host's to give.
  std::string shader;
  // C, for Vulkan or OpenCL.
  std::string host;
};

// `kernel` is the pin's. A name from the module appears only if it is an identifier.
PasteLines PasteLinesOf(const v1::Pin& pin, const v1::Kernel& kernel);

}  // namespace wgtune::cli
