#pragma once

#include <string>
#include <vector>

#include "wgtune/v1/explain.pb.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::explain {

// The packets with which Mesa's RADV loads the size and arguments of each region and dispatches it
// on RDNA 2, as wave32 if `wave_width` is 32 and else as wave64. `push` is the kernel's whole push
// constant block. It takes the kernel to read every push constant directly, and has 0 in place of
// each address.
std::vector<v1::Pm4Packet> PacketsOf(const v1::Kernel& kernel, const v1::Launch& launch,
                                     const std::string& push, uint32_t wave_width);

}  // namespace wgtune::explain
