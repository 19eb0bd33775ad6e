#pragma once

#include "server/spirv/data_flow.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::spirv {

// Sets size_dependence and reads_group_count of a kernel whose geometry is set.
void DescribeSizeDependence(const EntryPoint& entry, const DataFlow& flow, v1::Kernel& kernel);

}  // namespace wgtune::spirv
