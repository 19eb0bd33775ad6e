#pragma once

#include <absl/status/statusor.h>
#include <wgtune/wgtune.h>

#include <string>
#include <vector>

#include "client/lib/create_info.h"
#include "client/lib/host_device.h"
#include "wgtune/v1/tuner.pb.h"

namespace wgtune::lib {

// An application's kernel, copied from its WgtuneKernelInfo, and all that follows from it without
// a daemon or a driver. Immutable. Problems have 1 to 3 dimensions and no axis of 0.
class HostKernel {
 public:
  static absl::StatusOr<HostKernel> Read(const WgtuneKernelInfo& info, const HostDevice& device);

  const std::string& spirv() const { return spirv_; }
  const CreateInfo& create_info() const { return info_; }
  const v1::Recipe& recipe() const { return info_.recipe; }
  size_t size_count() const { return size_names_.size(); }

  // What the application would run without wgtune.
  absl::StatusOr<v1::Launch> Baseline(const WgtuneProblem& problem) const;
  v1::LookUpRequest Request(const WgtuneProblem& problem) const;
  // Makes a launch from the daemon this application's, or says why it must not be used.
  absl::Status Adopt(const WgtuneProblem& problem, v1::Launch& launch) const;

 private:
  explicit HostKernel(const HostDevice& device) : device_(&device) {}

  bool Has(WgtuneKernelFlag flag) const { return (flags_ & flag) != 0; }
  absl::Status ReadSizeNames(const WgtuneKernelInfo& info);
  void ReadLocal();

  const HostDevice* device_;
  std::string spirv_;
  CreateInfo info_;
  uint32_t flags_ = 0;
  std::vector<std::string> size_names_;
  v1::LaunchRule rule_;
  // The size that the create-info specializes; empty if it leaves every axis to the module.
  std::vector<uint32_t> local_;
};

}  // namespace wgtune::lib
