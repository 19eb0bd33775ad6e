#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "client/cli/program/run_program.h"
#include "client/layer/exchange/counters.h"
#include "client/layer/exchange/messages.h"
#include "kernel/endpoint/unique_fd.h"

namespace wgtune::cli {

// One run of a program under the layer, and the private folder through which the two talk. The
// folder goes with this object, or with this process however that ends.
class LayerRun {
 public:
  // Makes the folder in `parent`. This forks, so call it before any thread starts.
  static absl::StatusOr<std::unique_ptr<LayerRun>> Make(const std::filesystem::path& parent);
  ~LayerRun();

  // Call once.
  absl::StatusOr<ProgramEnd> Run(const std::vector<std::string>& command,
                                 const layer::Orders& orders);

  const std::filesystem::path& folder() const { return folder_; }
  // After Run.
  const layer::SharedCounters& counters() const { return *counters_; }

 private:
  std::filesystem::path layer_;
  std::filesystem::path folder_;
  // The process that removes the folder waits for this to close.
  UniqueFd lifeline_;
  std::shared_ptr<layer::SharedCounters> counters_;
};

// For a run that counted no device.
inline constexpr char kNoDeviceSeen[] =
    "the program opened no Vulkan device through the loader, or cleared its environment first";

}  // namespace wgtune::cli
