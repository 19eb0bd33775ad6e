#pragma once

#include "client/cli/daemon/connection.h"
#include "client/layer/exchange/messages.h"

namespace wgtune::cli {

// Why the layer must leave a kernel's size alone, in words for people. Empty if it is proven that
// the kernel computes the same at every size that covers the same invocations.
std::string WhyNotResizable(const v1::Kernel& kernel);

// The orders that apply every active pin of such a kernel.
absl::StatusOr<layer::Orders> OrdersFromPins(Connection& daemon);

}  // namespace wgtune::cli
