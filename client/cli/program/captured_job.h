#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>

#include "client/layer/exchange/messages.h"
#include "wgtune/v1/kernel.pb.h"

namespace wgtune::cli {

struct CapturedJob {
  // The job file, which names its module and inputs as `stem` with an ending.
  std::string toml;
  // For each file of the layer's that the job reads, the name that it expects.
  std::map<std::string, std::string> inputs;
};

// The workgroup size that the program ran.
layer::Triple SizeOfDispatch(const layer::CapturedDispatch& dispatch, const v1::Kernel& kernel);

// The job that repeats a dispatch, and demands the same bits of every candidate. An error says, in
// words for people, why no job can.
absl::StatusOr<CapturedJob> JobOfDispatch(const layer::CapturedDispatch& dispatch,
                                          const v1::Kernel& kernel, const std::string& stem);

}  // namespace wgtune::cli
