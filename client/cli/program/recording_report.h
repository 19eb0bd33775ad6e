#pragma once

#include "client/cli/program/recording.h"

namespace wgtune::cli {

void SortCostliestFirst(std::vector<RecordedKernel>& kernels);

// A row for each kernel: its share of the GPU time, and its gain or why it has none.
std::string RecordingReport(const std::vector<RecordedKernel>& kernels);

}  // namespace wgtune::cli
